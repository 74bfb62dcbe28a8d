"""Two hosting replicas, and parts that die."""

import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.shell import Shell
from tests.containers.audit import audited, auditor, follow_to_the_end, verdict
from tests.containers.deployment import PATIENCE, VOTE, deployed, eventually

pytestmark = pytest.mark.timeout(600, func_only=True)

LEASE_SECONDS = 6  # long enough that a busy machine does not lose one


@pytest.fixture(scope="module")
def moot(tmp_path_factory, tag):
    settings = {"MOOT_LEASE_MS": LEASE_SECONDS * 1000, "MOOT_WARM": "false"}
    with deployed(tmp_path_factory.mktemp("faults"), tag, "--scale", "hosting=2", **settings) as moot:
        yield moot


@pytest.fixture(autouse=True)
def no_agent_is_left(moot):
    yield
    try:
        moot.await_no_agents()
    finally:
        for gate in moot.gates:  # so that one failure does not take the next test's slots
            gate.touch()


@pytest.fixture
def clients():
    pool = ThreadPoolExecutor(16)
    yield pool
    pool.shutdown(wait=False, cancel_futures=True)


def other_than(moot, replica):
    (other,) = [each for each in moot.replicas() if each != replica]
    return moot.at(other)


def test_fifty_forked_agents_each_speak_as_themselves(moot):
    for _ in moot.replicas():
        assert audited(moot, moot.api.submit(VOTE)) == ["completed"]  # so that hosting has used its own channel
    names = [f"member-{number}" for number in range(50)]
    moot.add_template("crowd", names)
    run = moot.api.submit(VOTE, "crowd")
    assert audited(moot, run) == ["completed"]
    reports = [report for name in names for report in moot.reports(run, name)]
    assert len({report["runtime_token"] for report in reports}) == 50
    assert all("moot_agent.template" in report["command"] for report in reports)


def test_a_run_that_blocks_for_several_leases_is_started_once(moot):
    run = moot.api.submit(VOTE, inputs={"seconds": 2 * LEASE_SECONDS})
    assert audited(moot, run) == ["completed"]
    assert len(moot.reports(run)) == 1


def test_a_replica_that_is_stopped_finishes_its_run_and_a_client_can_rejoin_it_later(moot):
    run = moot.api.submit(VOTE, inputs={"seconds": 3})
    owner = moot.owner(run)
    with moot.without(owner):
        assert owner.wait()["StatusCode"] == 0
    assert audited(moot, run) == ["completed"]
    api = moot.at(owner)
    events = api.events(run)
    for last_seen in (len(events) // 2, len(events), -1):
        assert api.events(run, last_seen) == events[max(last_seen, 0) :]
    assert api.http.get(run["streamUrl"], headers={"last-event-id": "seven"}).status_code == 400
    beyond = api.http.get(run["streamUrl"], headers={"last-event-id": "9999"})
    assert beyond.status_code in (200, 400) and "keepalive" not in beyond.text


def test_a_cancel_reaches_an_owner_that_was_cut_off_from_redis(moot):
    (run,), _ = moot.hold()
    owner = moot.owner(run)
    other = other_than(moot, owner)
    shell = Shell(moot.folder, MOOT_URL=str(other.http.base_url), MOOT_API_KEY=moot.key)
    with moot.cut_off_from_redis(owner):
        moot.redis("client", "kill", "type", "pubsub")  # or TCP would deliver the news late, where it should be lost
        assert other.cancel(run, reason="changed my mind").status_code == 202
    shell("cancel", run["runId"], "--wait")
    assert "changed my mind" in other.get(run)["error"]["message"]
    assert audited(moot, run) == ["RUN_CANCELLED"]
    with auditor(moot) as audit:
        audit.await_cancelled(run)


def test_a_killed_replicas_runs_end_with_a_reason_whether_or_not_they_are_cancelled(moot):
    runs, release = moot.hold(3)
    ((victim, _),) = Counter(map(moot.owner, runs)).most_common(1)
    cancelled, *lost = [run for run in runs if moot.owner(run) == victim]
    spared = [run for run in runs if moot.owner(run) != victim]
    survivor = other_than(moot, victim)
    shell = Shell(moot.folder, MOOT_URL=str(survivor.http.base_url), MOOT_API_KEY=moot.key)
    with moot.without(victim, kill=True):
        assert survivor.cancel(cancelled).status_code == 202
        shell("cancel", cancelled["runId"], "--wait")
        assert survivor.get(cancelled)["status"] == "cancelled"  # no owner answered, and it waited all the same
        assert audited(moot, cancelled, *lost) == ["RUN_CANCELLED"] + ["HOST_LOST"] * len(lost)
        with auditor(moot) as audit:
            for run in (cancelled, *lost):
                audit.await_cancelled(run)
        release()
        assert audited(moot, moot.api.submit(VOTE), *spared) == ["completed"] * (1 + len(spared))


def test_a_run_that_comes_while_the_runtime_is_down_waits_for_it(moot):
    with moot.without(moot.container("runtime")):
        assert moot.api.http.get("/readyz").status_code == 503
        run = moot.api.submit(VOTE)
        eventually(lambda: moot.api.get(run)["status"] != "queued", "the run to be taken")
    assert audited(moot, run) == ["completed"]


def mid_batch(moot):
    """24 runs on 16 slots, held so that some are live and the rest queued."""
    gate = moot.new_gate()
    runs = [moot.api.submit(VOTE, inputs={"gate": gate.name}) for _ in range(24)]
    eventually(lambda: sum(bool(moot.reports(run)) for run in runs) == 16, "every slot to be taken")
    return runs, [run for run in runs if not moot.reports(run)], gate.touch


def test_while_redis_is_down_only_hosting_waits_and_the_batch_then_goes_on(moot):
    runs, queued, release = mid_batch(moot)
    with moot.without(moot.container("redis")):
        for replica in moot.replicas():
            api = moot.at(replica)
            assert [api.http.get(path).status_code for path in ("/readyz", "/healthz")] == [503, 200]
        refusal = moot.api.post("/runs", VOTE)
        assert (refusal.status_code, refusal.json()["errorCode"]) == (503, "SERVICE_UNAVAILABLE")
        moot.add_template("written-in-the-dark", ["ann", "bob"])
        assert "written-in-the-dark" in moot.api.http.get("/scenarios").raise_for_status().text
        assert moot.api.post("/launch/compile", VOTE, "written-in-the-dark").status_code == 201
    release()
    assert set(audited(moot, *runs)) <= {"completed", "HOST_LOST"}  # an outage may outlast a lease
    assert audited(moot, *queued) == ["completed"] * 8


def test_when_redis_comes_back_empty_runs_are_reported_lost_and_work_goes_on(moot, clients):
    runs, _, _ = mid_batch(moot)
    watchers = [clients.submit(follow_to_the_end, moot.api, run) for run in (runs[0], runs[-1])]
    with moot.without(moot.container("redis"), kill=True):
        moot.compose("run", "--rm", "--no-deps", "redis", "find", "/data", "-mindepth", "1", "-delete")
    assert [watcher.result(PATIENCE) for watcher in watchers] == [None, None]
    assert {moot.api.http.get(f"/runs/{run['runId']}").json()["errorCode"] for run in runs} == {"RUN_NOT_FOUND"}
    moot.await_no_agents()
    fresh, release = moot.hold(16)  # every slot is free again
    release()
    assert audited(moot, *fresh) == ["completed"] * 16


def kill_a_replica(moot, held, release):
    with moot.without(moot.owner(held), kill=True):
        release()
        assert follow_to_the_end(moot.api, held)[-1]["run"]["error"]["errorCode"] == "HOST_LOST"


def restart_redis(moot, held, release):
    with moot.without(moot.container("redis"), kill=True):
        release()  # so that sessions resolve while nothing can be recorded


def stop_the_catalog(moot, held, release):
    with moot.without(moot.container("catalog")):
        release()
        assert moot.api.http.get("/packs").status_code == 503
        assert moot.api.post("/launch/compile", VOTE).status_code == 201
        follow_to_the_end(moot.api, held)


def restart_the_runtime(moot, held, release):
    with moot.without(moot.container("runtime"), kill=True):
        pass
    release()
    assert follow_to_the_end(moot.api, held)[-1]["run"]["status"] == "failed"


def cut_a_replica_off(moot, held, release):
    owner = moot.owner(held)
    other = other_than(moot, owner)
    with moot.cut_off_from_redis(owner):
        release()  # its agents decide, and only the runtime knows
        follow_to_the_end(other, held)


# Each fault, with the ends other than `completed` that it may bring a run to.
FAULTS = {
    kill_a_replica: {"HOST_LOST"},
    restart_redis: {"HOST_LOST"},
    stop_the_catalog: set(),
    restart_the_runtime: {"RUNTIME_UNAVAILABLE"},
    cut_a_replica_off: {"HOST_LOST"},
}


def submit_and_follow(moot, number):
    """A careful client: it repeats a request that was refused or got no answer, under the same key."""
    inputs, key = {"say": ["APPROVE", "REJECT"][number % 2], "seconds": 0.2}, {"idempotency-key": uuid.uuid4().hex}

    def accepted():
        answer = moot.api.post("/runs", VOTE, inputs=inputs, headers=key)
        assert answer.status_code in (202, 503), answer.text
        return answer.is_success and answer.json()

    run = eventually(accepted, "the run to be accepted")
    return run, follow_to_the_end(moot.api, run)


def test_two_hundred_runs_each_end_once_and_truthfully_while_parts_die(moot, clients):
    def listed():
        return {run["runId"] for run in moot.api.http.get("/runs", params={"limit": 500}).json()["runs"]}

    before, waves = listed(), {}
    for fault in FAULTS:
        (held,), release = moot.hold()  # so that each fault is sure to hit a live run
        wave = [clients.submit(submit_and_follow, moot, number) for number in range(39)]
        eventually(lambda wave=wave: any(client.done() for client in wave), "the wave to be under way")
        fault(moot, held, release)
        waves[fault] = [(held, follow_to_the_end(moot.api, held)), *(client.result() for client in wave)]

    accepted = [run["runId"] for wave in waves.values() for run, _ in wave]
    assert len(accepted) == 200 and sorted(accepted) == sorted(listed() - before)
    with auditor(moot) as audit:
        for fault, wave in waves.items():
            runs = [audit.check(run, heard) for run, heard in wave]
            ends = Counter(map(verdict, runs))
            print(fault.__name__, dict(ends))
            assert not [run["error"] for run in runs if verdict(run) not in FAULTS[fault] | {"completed"}]
            assert ends["completed"]
            for run in runs:
                if verdict(run) == "HOST_LOST":  # so no decision was thrown away, and none can come later
                    eventually(lambda run=run: audit.state(run) in ("CANCELLED", None), f"the session of {run} to end")
