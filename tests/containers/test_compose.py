"""The images and docker-compose.yml, as a user has them. The two long waits start first and pass meanwhile."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import httpx
import pytest
from testcontainers.core.container import DockerContainer

from moot_agent.session import BACKOFF_SECONDS
from tests.cli.shell import Shell
from tests.containers.audit import audited, auditor, said
from tests.containers.deployment import SERVICES, VOTE, deployed, eventually, inside, leftovers

pytestmark = pytest.mark.timeout(300, func_only=True)

STARTS_PER_MINUTE = 5  # for each initiator, and enough for all the other tests here
SILENT_SECONDS = 70  # nginx drops a stream that is quiet for 60
PLAIN_PROXY = "server { listen 80; location / { proxy_pass http://hosting:3000; } }"


@pytest.fixture(scope="module")
def moot(tmp_path_factory, tag):
    settings = {"MACP_SESSION_START_LIMIT_PER_MINUTE": STARTS_PER_MINUTE}
    with deployed(tmp_path_factory.mktemp("compose"), tag, "--wait", **settings) as moot:
        yield moot


@pytest.fixture(scope="module", autouse=True)
def silence(moot):
    """A run whose agents say nothing until released, and its stream's lines through an nginx with no settings."""
    (site := moot.folder / "default.conf").write_text(PLAIN_PROXY)
    nginx = DockerContainer("nginx:stable").with_kwargs(network=f"{moot.project.name}_default")
    nginx.with_volume_mapping(site, "/etc/nginx/conf.d/default.conf")
    nginx.ports["80/tcp"] = ("127.0.0.1", None)  # with_bind_ports would publish it on every address
    with ThreadPoolExecutor(1) as pool, nginx:
        api = moot.client(f"http://127.0.0.1:{nginx.get_exposed_port(80)}")
        eventually(lambda: api.http.get("/readyz").is_success, "nginx")
        (run,), release = moot.hold()
        lines = []

        def watch():
            with api.http.stream("GET", run["streamUrl"]) as stream:
                for line in stream.raise_for_status().iter_lines():
                    lines.append(line)

        yield run, release, lines, pool.submit(watch), time.monotonic()


@pytest.fixture(scope="module", autouse=True)
def rush(moot):
    """One run more than the runtime lets their initiator start in a minute."""
    moot.add_template("rush", ["ann", "bob"], chair="hurried")
    return [moot.api.submit(VOTE, "rush") for _ in range(STARTS_PER_MINUTE + 1)]


def test_three_frameworks_decide_across_the_containers(moot):
    shell = Shell(moot.folder, MOOT_URL=moot.url, MOOT_API_KEY=moot.key)
    assert "fraud/high-value-new-device" in shell("list").stdout
    run = shell.json("run", "fraud/high-value-new-device")
    assert run["status"] == "completed" and len(run["outcome"]["votes"]) >= 3
    assert {agent["framework"] for agent in run["agents"]} >= {"langgraph", "langchain", "crewai"}
    with auditor(moot) as audit:
        assert audit.state(run) == "RESOLVED"
        receipt = audit.call("GetDecisionReceipt", session_id=run["sessionId"])
    assert "runtime:moot-compose" in str(receipt)


def test_every_container_is_confined_and_only_loopback_is_published(moot):
    for service in (*SERVICES, "redis", "runtime", "front"):
        container = moot.container(service)
        assert inside(container, "id", "-u").strip() != "0"
        assert container.attrs["HostConfig"]["ReadonlyRootfs"]
        assert {each["HostIp"] for bound in container.ports.values() for each in bound or ()} <= {"127.0.0.1"}


@pytest.mark.parametrize("service", SERVICES)
def test_an_image_has_bytecode_and_only_hosting_has_frameworks(moot, service):
    script = """
import json, os
from importlib.util import find_spec as find
compiled = [os.path.exists(find(name).cached) for name in ("asyncio", "litestar", "moot_hosting", "moot_agent")]
print(json.dumps([os.getuid(), compiled, [bool(find(name)) for name in ("langchain_core", "langgraph", "crewai")]]))
"""
    facts = json.loads(inside(moot.container(service), "python", "-c", script))
    assert facts == [1000, [True] * 4, [service == "hosting"] * 3]


def test_nothing_opens_without_its_secret(moot):
    for path in ("/packs", "/launch/compile", "/runs", "/metrics"):
        assert moot.api.http.get(path, headers={"x-api-key": "guess"}).status_code == 401
    assert "NOAUTH" in moot.container("redis").exec_run(["redis-cli", "ping"]).output.decode()
    with auditor(moot) as audit, pytest.raises(grpc.RpcError) as refusal:
        audit.call("ListSessions", token="made-up")
    assert refusal.value.code() is grpc.StatusCode.UNAUTHENTICATED


def test_secrets_are_made_once_and_appear_in_no_log_or_setting(moot):
    secrets = [moot.key, moot.read("redis", "/secrets/redis.conf").split()[1]]
    assert all(len(secret) == 64 for secret in secrets) and len(set(secrets)) == 2
    assert "Made" not in moot.compose("run", "--rm", "secrets")
    assert moot.read("catalog", "/secrets/api-key").strip() == moot.key
    shown = moot.compose("logs") + str([moot.container(name).attrs for name in (*SERVICES, "redis")])
    assert not any(secret in shown for secret in secrets)


def test_redis_keeps_every_write_and_evicts_nothing(moot):
    for name, value in {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}.items():
        assert moot.redis("config", "get", name) == [name, value]


def test_the_front_door_refuses_in_moots_own_form(moot):
    for size in (2**20 + 1, 2**21 + 1):
        answer = moot.api.http.post("/runs", content=b" " * size, headers={"content-type": "application/json"})
        assert (answer.status_code, answer.json()["errorCode"]) == (413, "PAYLOAD_TOO_LARGE")


def test_a_channel_token_opens_only_its_own_live_runs_channel(moot):
    (mine, other), release = moot.hold(2)
    token = moot.reports(mine)[0]["channel_token"]
    replica = moot.at(moot.owner(mine)).http.base_url

    def status(base, path, token, method="GET"):
        headers = {"authorization": f"Bearer {token}", "x-api-key": token}
        return httpx.request(method, httpx.URL(base).join(path), headers=headers, trust_env=False).status_code

    assert status(replica, "/channel/bundle", token) == 200
    for path in ("/channel/bundle", "/%63hannel/bundle", f"{moot.url}//channel/bundle"):
        assert status(moot.url, path, token) == 404
    for path in ("/packs", "/launch/compile", "/runs", mine["streamUrl"], f"/runs/{mine['runId']}/logs/ann"):
        assert status(moot.url, path, token) == 401
    assert status(moot.url, f"/runs/{mine['runId']}/cancel", token, "POST") == 401
    assert mine["runId"] in token
    assert status(replica, "/channel/bundle", token.replace(mine["runId"], other["runId"])) == 401
    release()
    assert audited(moot, mine, other) == ["completed"] * 2
    assert status(replica, "/channel/bundle", token) == 401


def test_the_front_door_follows_replicas_as_they_come_and_go(moot):
    def reached():
        moot.api.http.get("/runs", headers={"x-correlation-id": "which-replica"}).raise_for_status()
        return all(b"which-replica" in replica.logs() for replica in moot.replicas())

    moot.project.settings["MOOT_WARM"] = "false"  # for the new replicas alone, since the first is kept
    moot.up("--no-recreate", "--no-deps", "--scale", "hosting=3", "hosting")
    assert len(moot.replicas()) == 3
    eventually(reached, "a request to reach each replica")
    run = moot.api.submit(VOTE)
    assert audited(moot, run) == ["completed"]
    assert all(moot.at(replica).events(run) == moot.api.events(run) for replica in moot.replicas())
    for replica in moot.replicas()[1:]:
        replica.stop()
        for _ in range(6):
            moot.api.get(run)
        replica.remove()


def test_the_front_door_finds_a_replaced_container(moot):
    moot.container("compiler").remove(force=True)
    answer = moot.api.post("/launch/compile", VOTE)
    assert (answer.status_code, answer.json()["errorCode"]) == (503, "SERVICE_UNAVAILABLE")
    # This takes the address that the compiler had.
    with DockerContainer("python:3.11-slim", command="sleep 600").with_kwargs(network=f"{moot.project.name}_default"):
        moot.up("--no-deps", "compiler")
    assert audited(moot, moot.api.submit(VOTE)) == ["completed"]


def test_a_rate_limited_run_backs_off_in_plain_sight_and_then_completes(moot, rush):
    assert audited(moot, *rush) == ["completed"] * len(rush)
    waits = [[event["data"] for event in moot.api.events(run) if event["type"] == "agent.backoff"] for run in rush]
    (held_up,) = filter(None, waits)
    assert all("rate-limited the SessionStart" in wait["reason"] for wait in held_up)
    assert tuple(wait["seconds"] for wait in held_up) == BACKOFF_SECONDS[: len(held_up)]


def test_a_default_nginx_passes_events_at_once_and_keeps_a_silent_stream_open(moot, silence):
    run, release, lines, watching, since = silence

    def heard():
        return [json.loads(line[6:]) for line in list(lines) if line.startswith("data: ")]

    eventually(lambda: said(heard(), "Proposal"), "events that would not fill a buffer")
    eventually(lambda: time.monotonic() > since + SILENT_SECONDS or watching.done(), "the silence to pass")
    assert not watching.done() and not said(heard(), "Vote")
    assert any(line.startswith(":") for line in lines)
    assert leftovers(moot.owner(run))
    release()
    watching.result(90)
    with auditor(moot) as audit:
        assert audit.check(run, heard())["status"] == "completed"
