"""What only a cluster can do to an agent."""

import asyncio
import signal
import uuid

import pytest

from moot_hosting.providers import jobs_objects
from moot_hosting.providers.contract import Placement
from moot_hosting.providers.jobs import JobProvider
from moot_hosting.settings import HostingSettings
from moot_shared.errors import Code, MootError
from tests.providers.sites import TOKEN, JobSite, eventually
from tests.providers.test_contract import WAITS
from tests.support.waiting import free_port

pytestmark = pytest.mark.anyio
on_cluster = pytest.mark.cluster


@pytest.fixture
async def site(job_namespace):
    site = JobSite(*job_namespace)
    yield site
    for provider in site.providers:
        await provider.aclose()


@on_cluster
async def test_an_agent_has_a_secret_of_its_own_and_no_service_account_token(site):
    provider = site.provider(moot_jobs_pod={"automountServiceAccountToken": True})
    agent = site.start(provider, "import os; print(os.path.exists('/var/run/secrets/kubernetes.io'))")
    assert await agent.handle.exited() == 0
    assert agent.output == b"False\n"
    job, pod, secret = site.remains(agent.placement)
    assert [owner["uid"] for owner in secret["metadata"]["ownerReferences"]] == [job["metadata"]["uid"]]
    assert TOKEN not in str([job, pod])
    await agent.handle.stop()


@on_cluster
@pytest.mark.parametrize(
    ("settings", "said"),
    [
        # A registry on the node's own loopback, where nothing listens.
        ({"moot_jobs_image": "127.0.0.1:1/absent:1"}, "its image cannot be pulled.*127.0.0.1:1/absent:1"),
        ({"moot_jobs_framework_images": {"custom": "Not An Image"}}, r"its image cannot be pulled \(InvalidImageName"),
        ({"moot_jobs_pod": {"nodeSelector": {"absent": "label"}}}, "its pod cannot be scheduled.*affinity/selector"),
        ({"moot_jobs_pod": {"securityContext": {}}}, "the cluster refuses its pod.*violates PodSecurity"),
        ({"moot_jobs_namespace": "default"}, 'cannot create resource "jobs"'),
    ],
    ids=["unpullable", "misnamed", "unschedulable", "not admitted", "not allowed"],
)
async def test_an_agent_that_cannot_start_says_why(site, settings, said):
    agent = site.start(site.provider(moot_start_timeout_ms=10_000, **settings), WAITS)
    with pytest.raises(MootError, match=said) as raised:
        await agent.handle.started()
    assert raised.value.code == Code.AGENT_ATTACH_FAILED
    await agent.handle.stop()
    await eventually(lambda: not site.remains(agent.placement))


@on_cluster
async def test_an_agent_that_runs_out_of_memory_is_said_to(site):
    provider = site.provider(moot_jobs_container={"resources": {"limits": {"memory": "128Mi"}}})
    agent = site.start(provider, "b'x' * 2**30")
    assert await agent.handle.exited() == -signal.SIGKILL
    assert b"OOMKilled" in agent.output
    await agent.handle.stop()


@on_cluster
async def test_an_agent_whose_pod_is_deleted_has_exited_and_is_not_started_again(site):
    agent = site.start(site.provider(), WAITS)
    await agent.printed(b"waiting")
    [pod] = site.remains(agent.placement, "pods")
    await asyncio.to_thread(site.namespace.kubectl, "delete", "pod", pod["metadata"]["name"])
    assert await agent.handle.exited() == -signal.SIGTERM
    site.namespace.kubectl("wait", "--for=condition=Failed", f"job/{jobs_objects.job_name(agent.placement)}")
    assert site.remains(agent.placement, "pods") == []
    await agent.handle.stop()


@on_cluster
async def test_an_agent_that_ended_unwatched_is_adopted_with_its_code_and_output(site):
    agent = site.start(site.provider(), "print('alone'); raise SystemExit(3)")
    await agent.handle.leave()
    job = f"job/{jobs_objects.job_name(agent.placement)}"
    site.namespace.kubectl("wait", "--for=condition=Failed", job, "--timeout=60s")
    adopted = site.adopt(site.provider(), agent.placement)
    assert (await adopted.handle.exited(), adopted.output) == (3, b"alone\n")
    await adopted.handle.stop()


@on_cluster
async def test_an_adopted_agent_that_is_gone_has_exited(site):
    adopted = site.adopt(site.provider(), Placement(str(uuid.uuid4()), 0, "custom", 60))
    await adopted.handle.started()
    assert await adopted.handle.exited() == await adopted.handle.stop() == -signal.SIGKILL
    assert b"deleted" in adopted.output


@on_cluster
async def test_the_cluster_removes_an_agent_that_no_hosting_follows(site, monkeypatch):
    monkeypatch.setattr(jobs_objects, "_DEADLINE_MARGIN_SECONDS", 0)
    monkeypatch.setattr(jobs_objects, "_KEPT_SECONDS", 1)
    agent = site.start(site.provider(), WAITS, seconds=8)
    await agent.handle.leave()
    assert site.remains(agent.placement, "secrets")
    await eventually(lambda: not site.remains(agent.placement))


async def test_an_api_server_that_is_down_fails_the_start():
    url = f"http://127.0.0.1:{free_port()}"
    provider = JobProvider(HostingSettings(moot_jobs_api_url=url, moot_jobs_namespace="n", moot_jobs_image="i"))
    handle = provider.start(Placement(str(uuid.uuid4()), 0, "custom", 60), b"{}", print)
    with pytest.raises(MootError, match=f"cannot reach the API server at {url}"):
        await handle.started()
    assert await handle.stop() == -signal.SIGKILL
    await provider.aclose()


def test_missing_settings_are_named():
    with pytest.raises(MootError, match="also needs MOOT_JOBS_IMAGE and MOOT_JOBS_NAMESPACE"):
        JobProvider(HostingSettings())
