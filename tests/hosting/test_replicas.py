"""Two hosting processes on one Redis and one real runtime."""

import asyncio
import json
import signal
from contextlib import ExitStack
from types import SimpleNamespace

import macp_sdk
import pytest

from moot_hosting.tokens.own_key import OwnKey, ensure_key
from tests.cli.shell import Shell
from tests.hosting.conftest import PACKS
from tests.support.parts import real_runtime
from tests.support.stack import Api, alive, reported, stack, using
from tests.support.waiting import until


@pytest.fixture
def pair(tmp_path, redis_server):
    """`holder` has the run, since `other` starts only afterwards."""
    key_file = ensure_key(tmp_path / "key.pem")
    key = OwnKey(key_file, "moot", "macp-runtime")
    trust = {"MACP_AUTH_ISSUER": "moot", "MACP_AUTH_JWKS_JSON": json.dumps(key.jwks())}
    with ExitStack() as running:
        runtime = running.enter_context(real_runtime(tmp_path, MACP_COMPACT_TERMINAL_LOGS="0", **trust))
        shared = {"REDIS_URL": redis_server.url, "MOOT_SIGNING_KEY_FILE": str(key_file), "MOOT_LEASE_MS": "2000"}
        shell = Shell(tmp_path, PACKS_DIR=PACKS, MOOT_WARM="false", **shared, **using(runtime))

        def replica():
            server = running.enter_context(shell.server("up"))
            running.callback(server.process.send_signal, signal.SIGCONT)
            api = Api(server.url)
            api.process = server.process
            api.http.get("/readyz").raise_for_status()
            return api

        holder = replica()
        orders = {"ann": {"gate": str(tmp_path / "go"), "report": str(tmp_path / "ann")}, "bob": {"say": "BLOCK"}}
        run = holder.submit(inputs=orders)
        holder.hear(run, "Evaluation", "bob", "agent://cy")
        ann = reported(tmp_path / "ann")
        yield SimpleNamespace(
            holder=holder, other=replica(), run=run, ann=ann, go=(tmp_path / "go").touch, runtime=runtime, key=key
        )


def whole(api, run):
    """The final record, having checked that the stream has each event once and one ending."""
    events = api.events(run)
    assert [event["id"] for event in events] == list(range(1, len(events) + 1))
    messages = [event["messageId"] for event in events if "messageId" in event]
    assert len(messages) == len(set(messages))
    assert [event["run"] for event in events if "run" in event] == [api.get(run)]
    return events[-1]["run"]


def test_any_replica_streams_and_cancels_a_run(pair):
    assert pair.other.cancel(pair.run).status_code == 202
    assert whole(pair.other, pair.run)["status"] == "cancelled"
    assert not alive(pair.ann["pid"])


def test_a_killed_replicas_run_is_ended_by_the_other(pair):
    pair.holder.process.kill()
    assert whole(pair.other, pair.run)["error"]["errorCode"] == "HOST_LOST"
    assert not alive(pair.ann["pid"])
    assert pair.other.outcome()["action"] == "approve"


def test_a_decision_made_while_the_holder_was_frozen_is_found_and_recorded_once(pair):
    pair.other.process.send_signal(signal.SIGSTOP)
    pair.holder.process.send_signal(signal.SIGSTOP)
    pair.go()
    until(lambda: not alive(pair.ann["pid"]), what="the commitment")
    pair.other.process.send_signal(signal.SIGCONT)
    final = whole(pair.other, pair.run)
    assert (final["outcome"]["action"], len(final["outcome"]["votes"])) == ("decline", 3)
    pair.holder.process.send_signal(signal.SIGCONT)
    pair.holder.process.terminate()
    pair.holder.process.wait(30)
    assert whole(pair.other, pair.run) == final


def test_a_commitment_that_a_restarted_runtime_let_through_unwatched_is_no_outcome(pair):
    pair.other.process.send_signal(signal.SIGSTOP)
    pair.holder.process.kill()
    pair.runtime.kill()
    pair.runtime.start()
    auth = macp_sdk.AuthConfig.for_bearer(asyncio.run(pair.key.mint("chair", {}, 60)), sender_hint="chair")
    with macp_sdk.MacpClient(target=pair.runtime.address, secure=False, allow_insecure=True, auth=auth) as client:
        told = pair.ann["bootstrap"]
        session = macp_sdk.DecisionSession(client, session_id=told["session_id"], policy_version=told["policy_version"])
        assert session.commit(action="approve", authority_scope="all", reason="over the veto", outcome_positive=True).ok
    pair.other.process.send_signal(signal.SIGCONT)
    final = whole(pair.other, pair.run)
    assert (final["status"], final["outcome"]) == ("failed", None)


def test_a_replica_that_is_told_to_stop_finishes_its_run_and_takes_no_other(pair):
    pair.holder.process.terminate()
    until(lambda: pair.holder.http.get("/readyz").status_code == 503)
    assert pair.holder.run()["status"] == "completed"
    pair.go()
    assert whole(pair.other, pair.run)["outcome"]["action"] == "decline"
    assert pair.holder.process.wait(30) == 0


def test_a_runtime_off_loopback_that_accepts_a_made_up_token_is_refused(tmp_path):
    with real_runtime(tmp_path) as runtime:
        # gRPC's name for the same socket, which hosting cannot tell from a remote one.
        settings = using(runtime) | {"MACP_RUNTIME_ADDRESS": f"ipv4:{runtime.address}"}
        with stack(tmp_path, PACKS_DIR=PACKS, **settings) as api:
            run = api.run()
    assert "made-up token" in run["error"]["message"]
    assert [agent["pid"] for agent in run["agents"]] == [None] * 4


def test_ended_runs_are_deleted_after_the_retention_time(tmp_path):
    with stack(tmp_path, PACKS_DIR=PACKS, MOOT_RETENTION_HOURS=str(2 / 3600)) as api:
        live, run = api.submit(inputs={"ann": {"gate": "/no/such/file"}}), api.submit()
        until(lambda: api.http.get(f"/runs/{run['runId']}").status_code == 404)
        assert api.get(live)["status"] == "running"


def test_a_key_is_published_before_it_signs_and_settings_can_be_files(tmp_path):
    (tmp_path / "published").write_text(f"{ensure_key(tmp_path / 'next.pem')}\n")
    with stack(tmp_path, PACKS_DIR=PACKS, MOOT_PUBLISHED_KEY_FILES_FILE=str(tmp_path / "published")) as api:
        [upcoming] = OwnKey(tmp_path / "next.pem", "", "").jwks()["keys"]
        assert api.http.get("/.well-known/jwks.json").json()["keys"][1:] == [upcoming]
        assert api.outcome()["action"] == "approve"
