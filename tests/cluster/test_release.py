"""One release of the chart, which each test upgrades to the values that it needs."""

import base64
import contextlib
import json
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest

from tests.cluster.client import LOAD_IS_ON
from tests.cluster.namespace import Refused, render, restricted_namespace
from tests.cluster.release import JURY, JWKS_SECONDS, SERVICES, Release, storage_for
from tests.support.waiting import until

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(900)]

PACKS = {"files": JURY}
GATE = "/tmp/gate"

# Process 1 of the pod is not hosting, so hosting can be killed from inside with no chance to hand anything over.
KILL_HOSTING = """
import os, pathlib, signal
[pid] = [
    int(path.parent.name)
    for path in pathlib.Path("/proc").glob("[0-9]*/cmdline")
    if path.read_bytes().endswith(b"/moot\\0serve\\0hosting\\0")
]
os.kill(pid, signal.SIGKILL)
"""


@pytest.fixture(scope="module")
def release():
    with restricted_namespace() as namespace, storage_for(namespace) as storage:
        yield Release(namespace, storage)


def assert_approved(run):
    assert (run["status"], run["error"]) == ("completed", None)
    assert [vote["vote"] for vote in run["outcome"]["votes"]] == ["APPROVE"] * 3
    assert run["outcome"]["positive"] is True


def assert_no_agent_is_left(release):
    until(lambda: not release.agent_objects(), 60, "the agents' Jobs, pods and Secrets to go")


def held_run(release):
    """A Job run that is under way, and stays so until `let_go`."""
    run_id = release.submit(ann={"gate": GATE})
    until(lambda: release.record(run_id)["status"] == "running", 120, "the run to begin")
    return run_id


def let_go(release, run_id):
    [pod] = release.namespace.names("pods", f"batch.kubernetes.io/job-name=moot-{run_id}-0")
    release.in_pod(pod, "touch", GATE)


@contextlib.contextmanager
def under_load(release, runners):
    """Fails unless every request made meanwhile was answered at its first try, and every run was completed."""
    with ThreadPoolExecutor() as pool:
        loading = pool.submit(release.client, "load", str(runners))
        release.in_pod("client", "timeout", "60", "sh", "-c", f"until test -e {LOAD_IS_ON}; do sleep 0.1; done")
        try:
            yield
        finally:
            release.in_pod("client", "rm", str(LOAD_IS_ON))
    report = loading.result()
    print(f"{report['answered']} requests answered, {len(report['runs'])} runs")
    assert report["failures"] == []
    assert len(report["runs"]) > runners
    for run in report["runs"]:
        assert_approved(run)


@pytest.mark.parametrize("provider", ["process", "jobs"])
def test_the_fraud_scenario_runs_on_its_real_frameworks(release, provider):
    release.set(hosting={"provider": provider})
    schema = release.call("GET", "catalog", "/packs/fraud/scenarios/high-value-new-device/versions/1.0.0/launch-schema")
    run = release.ended(release.submit("fraud/high-value-new-device@1.0.0", **schema["defaults"]))
    assert (run["status"], run["error"]) == ("completed", None)
    assert len(run["outcome"]["votes"]) >= 3
    assert {"langgraph", "langchain", "crewai"} <= {agent["framework"] for agent in run["agents"]}
    assert {agent["pid"] is None for agent in run["agents"]} == {provider == "jobs"}
    assert_no_agent_is_left(release)


def test_the_api_server_accepts_the_objects_that_this_release_leaves_out(release):
    values = {
        "hosting": {"autoscaling": {"queuedRunsPerReplica": 8}},
        "ingress": {"enabled": True, "host": "moot.example.com", "tlsSecret": "tls"},
    }
    options = ["--namespace", release.namespace.name, "-s", "templates/ingress.yaml", "-s", "templates/services.yaml"]
    answer = release.namespace.kubectl("apply", "--dry-run=server", "-f-", given=render(values, *options))
    assert (answer.count("horizontalpodautoscaler"), answer.count("ingress.networking")) == (3, 1)


def test_another_replica_adopts_a_job_run_whose_owner_is_killed(release):
    release.set(packs=PACKS, hosting={"provider": "jobs"})
    [owner] = release.pods("hosting")
    run_id = held_run(release)
    agents = release.pods("agent")
    release.set(packs=PACKS, hosting={"provider": "jobs", "replicas": 2})

    with contextlib.suppress(Refused):  # the container's end may take the command with it
        release.in_pod(owner, "python", "-c", KILL_HOSTING)
    exit_codes = "--output=jsonpath={..terminated.exitCode}"
    until(lambda: "137" in release.namespace.kubectl("get", "pod", owner, exit_codes), 30, "the owner to die")
    release.namespace.kubectl("delete", "pod", owner)  # or it could come back and adopt its own run
    assert release.pods("agent") == agents
    let_go(release, run_id)

    run = release.ended(run_id)
    assert_approved(run)
    assert [event["id"] for event in run["events"]] == list(range(1, len(run["events"]) + 1))
    told = [json.dumps([event["type"], event.get("participantId"), event.get("data")]) for event in run["events"]]
    assert len(set(told)) == len(told)
    assert_no_agent_is_left(release)


@pytest.mark.parametrize(("provider", "runners"), [("jobs", 2), ("process", 4)])
def test_a_rolling_upgrade_under_load_fails_no_request_and_loses_no_run(release, provider, runners):
    values = {service: {"replicas": 2} for service in SERVICES}
    values["hosting"]["provider"] = provider
    release.set(packs=PACKS, **values)
    before, secret = {pod for service in SERVICES for pod in release.pods(service)}, release.secret()
    with under_load(release, runners):
        release.set(packs=PACKS, env={"CORS_ORIGIN": "https://console.example.com"}, **values)
    assert before.isdisjoint(release.namespace.names("pods"))
    assert release.secret() == secret
    assert_no_agent_is_left(release)


def test_each_service_scales_alone(release):
    release.set(packs=PACKS)
    replicas = {}
    with under_load(release, 1):
        for service in SERVICES:
            others = {part: release.pods(part) for part in (*SERVICES, "redis", "runtime") if part != service}
            replicas[service] = {"replicas": 3}
            release.set(packs=PACKS, **replicas)
            [endpoints] = release.namespace.get("endpointslices", f"kubernetes.io/service-name=moot-{service}")
            assert [each["conditions"]["ready"] for each in endpoints["endpoints"]] == [True] * 3
            assert {part: release.pods(part) for part in others} == others
        release.set(packs=PACKS)


def test_runs_survive_a_restart_of_redis_and_the_runtime_on_their_volumes(release):
    release.set(packs=PACKS)
    before, hosting = release.ended(release.submit()), release.pods("hosting")
    release.namespace.kubectl("scale", "statefulset", "--all", "--replicas=0")
    release.namespace.kubectl("wait", "--for=delete", "pod/moot-redis-0", "pod/moot-runtime-0", "--timeout=60s")
    release.namespace.kubectl("wait", "--for=condition=Ready=false", "pod", *hosting, "--timeout=60s")
    assert release.call("GET", "keys", "/.well-known/jwks.json")["keys"]
    assert release.call("POST", "compiler", "/launch/compile", {"scenarioRef": "jury/case@1.0.0"})["sessionId"]

    release.namespace.kubectl("scale", "statefulset", "--all", "--replicas=1")
    release.namespace.kubectl("wait", "--for=create", "pod/moot-redis-0", "pod/moot-runtime-0")
    release.namespace.kubectl("wait", "--for=condition=Ready", "pod", "--all", "--timeout=120s")

    def ready():
        with contextlib.suppress(Refused):
            return release.call("GET", "hosting", "/readyz")

    until(ready, 60, "hosting to recover")
    assert release.ended(before["runId"]) == before
    assert before["sessionId"] in release.in_pod("moot-runtime-0", "ls", "-R", "/data")
    assert_approved(release.ended(release.submit()))
    assert release.pods("hosting") == hosting


def test_an_image_that_cannot_be_had_fails_the_run_and_says_so(release):
    jobs = {"image": "moot-absent:1", "container": {"imagePullPolicy": "Never"}}
    release.set(packs=PACKS, hosting={"provider": "jobs"}, jobs=jobs)
    run = release.ended(release.submit())
    assert (run["status"], run["error"]["errorCode"]) == ("failed", "AGENT_ATTACH_FAILED")
    assert "its image cannot be pulled" in run["error"]["message"]
    assert "moot-absent:1" in run["error"]["message"]
    assert_no_agent_is_left(release)


def test_a_release_with_everything_external_runs_its_agents_in_another_namespace(release):
    """It borrows the first release's Redis, runtime and keys, which that one's NetworkPolicies would forbid."""
    release.set(packs=PACKS, networkPolicy={"enabled": False})
    keys, first = release.secret(), f"{release.namespace.name}.svc"
    redis_url = f"redis://:{base64.b64decode(keys['redis-password']).decode()}@moot-redis.{first}:6379/1"
    [catalog] = release.namespace.get("pods", "app.kubernetes.io/component=catalog")
    [packs] = release.namespace.get("configmaps", "app.kubernetes.io/component=packs")
    with restricted_namespace() as namespace, restricted_namespace() as agents:
        secret = {"metadata": {"name": "moot"}, "data": keys, "stringData": {"url": redis_url}}
        namespace.create(
            {"apiVersion": "v1", "kind": "Secret", **secret},
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "moot-packs"}, "data": packs["data"]},
        )
        values = {
            "existingSecret": "moot",
            "redis": {"external": {"secret": "moot"}},
            "runtime": {"external": {"address": f"moot-runtime.{first}:50051", "caSecret": "moot"}},
            "packs": {"volume": {"configMap": catalog["spec"]["volumes"][0]["configMap"]}},
            "hosting": {"provider": "jobs"},
            "jobs": {"namespace": agents.name},
        }
        second = Release(namespace, values)
        assert_approved(second.ended(second.submit()))
        assert namespace.get("statefulsets") == []
        assert len(agents.get("events")) > 0
        until(lambda: not agents.get("jobs,pods,secrets"), 60, "the agents to go")


def test_the_signing_key_rotates_while_a_run_signed_with_the_old_one_goes_on(release):
    """It comes last, since it removes the key that the other tests' values name."""

    def rotate(active, *published):
        release.set(packs=PACKS, hosting={"provider": "jobs"}, signingKeys={"active": active, "published": published})
        time.sleep(JWKS_SECONDS)  # the procedure's own wait: nothing shows when the runtime's copy has expired
        return {key["kid"] for key in release.call("GET", "keys", "/.well-known/jwks.json")["keys"]}

    def signer(run_id):
        [secret] = release.namespace.get("secrets", f"moot.macp.dev/run={run_id}")[:1]
        bootstrap = json.loads(base64.b64decode(secret["data"]["bootstrap.json"]))
        return jwt.get_unverified_header(bootstrap["auth_token"])["kid"]

    with pytest.raises(Refused, match=r"list it in signingKeys\.published first"):
        rotate("b")
    runtime = release.namespace.get("pods", "app.kubernetes.io/component=runtime")
    both = rotate("a", "b")
    first = held_run(release)
    old = signer(first)
    assert rotate("b", "a") == both
    let_go(release, first)
    assert_approved(release.ended(first))

    second = held_run(release)
    new = signer(second)
    assert {old, new} == both
    assert rotate("b") == {new} != both
    let_go(release, second)
    assert_approved(release.ended(second))
    assert "signing-a.pem" not in release.secret()
    assert release.namespace.get("pods", "app.kubernetes.io/component=runtime") == runtime
