"""An agent that fails is an error, never a vote, and nothing of it is left behind."""

import os
import signal
from pathlib import Path

import psutil
import pytest

from tests.hosting.conftest import PACKS
from tests.support.stack import alive, reported, stack, token_files
from tests.support.waiting import until


def stuck(tmp_path):
    """Inputs under which ann never answers, ignores SIGTERM and has a child."""
    return {"ann": {"gate": "/no/such/file", "stubborn": True, "report": str(tmp_path / "ann")}}


def remains(ann):
    return [pid for pid in (ann["pid"], ann["helper"]) if alive(pid)] or Path(ann["file"]).exists()


def final_events(api, run):
    return [event["run"]["status"] for event in api.events(run) if "run" in event]


@pytest.mark.parametrize("code", [0, 3])
def test_an_agent_that_exits_fails_the_run_with_its_code_and_last_words(either, code):
    run = either.run(inputs={"bob": {"exit": code}})
    assert (run["status"], run["outcome"], run["error"]["errorCode"]) == ("failed", None, "AGENT_FAILED")
    assert f"agent bob exited with code {code}" in run["error"]["message"]
    assert "out of ink" in run["error"]["message"]
    assert not any(alive(agent["pid"]) for agent in run["agents"])


@pytest.mark.parametrize(
    ("template", "cause"),
    [("unloadable", "the ledger is missing"), ("absent", "no-such-interpreter"), ("quitter", "code 7")],
)
def test_an_agent_that_cannot_start_is_a_502(api, template, cause):
    response = api.post("/examples/run", template=template)
    refusal = response.json()
    assert (response.status_code, refusal["errorCode"]) == (502, "AGENT_ATTACH_FAILED")
    assert cause in refusal["message"]
    assert not any(agent["pid"] and alive(agent["pid"]) for agent in api.get(refusal["metadata"])["agents"])
    until(lambda: not token_files(api.data))


def test_a_silent_agent_is_named_when_the_session_expires(either, tmp_path):
    run = either.run(template="hasty", inputs=stuck(tmp_path))
    assert run["error"]["errorCode"] == "RUN_TIMED_OUT"
    assert "ann sent nothing" in run["error"]["message"]
    until(lambda: not remains(reported(tmp_path / "ann")))


def test_cancelling_stops_even_a_stubborn_agent_and_its_child(either, tmp_path):
    run = either.submit(inputs=stuck(tmp_path))
    ann = reported(tmp_path / "ann")
    assert remains(ann)
    assert either.cancel(run, reason="changed my mind").status_code == 202
    ended = either.wait(run)
    assert (ended["status"], ended["error"]["message"]) == ("cancelled", "changed my mind")
    until(lambda: not remains(ann))
    assert final_events(either, run) == ["cancelled"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_agents_die_with_hosting_and_the_run_has_one_truthful_status(tmp_path, ending):
    with stack(tmp_path, PACKS_DIR=PACKS, MOOT_RUN_SLOTS="1") as api:
        earlier = api.run()
        live, waiting = api.submit(inputs=stuck(tmp_path)), api.submit()
        ann = reported(tmp_path / "ann")
        family = [child.pid for child in psutil.Process(api.server.process.pid).children(recursive=True)]
        assert token_files(api.data)
        api.server.process.send_signal(ending)
        api.server.process.wait(30)
        until(lambda: not any(map(alive, family)) and not remains(ann) and not token_files(api.data))

        api.server.start()
        for run in (live, waiting):
            assert api.get(run)["error"]["errorCode"] == "HOST_LOST"
            assert final_events(api, run) == ["failed"]
        assert api.get(earlier) == earlier


def test_a_second_stack_leaves_live_runs_alone_and_can_cancel_them(tmp_path):
    with stack(tmp_path, PACKS_DIR=PACKS) as owner:
        run = owner.submit(inputs={"ann": {"gate": "/no/such/file"}})
        owner.hear(run, "Evaluation", "bob")
        with stack(tmp_path, PACKS_DIR=PACKS) as other:
            assert other.get(run)["status"] == "running"
            other.cancel(run)
            assert other.wait(run)["status"] == "cancelled"


def test_a_killed_template_fails_its_runs_and_is_replaced(tmp_path):
    with stack(tmp_path, PACKS_DIR=PACKS) as api:
        run = api.submit(inputs=stuck(tmp_path))
        ann = reported(tmp_path / "ann")
        os.kill(psutil.Process(ann["pid"]).ppid(), signal.SIGKILL)
        assert "signal 9" in api.wait(run)["error"]["message"]
        until(lambda: not remains(ann))
        assert api.outcome()["action"] == "approve"


def test_fresh_interpreters_decide_as_forks_do(tmp_path, api):
    inputs = {"bob": {"say": "BLOCK"}}
    with stack(tmp_path, PACKS_DIR=PACKS, MOOT_PROVIDER="exec") as plain:
        assert plain.outcome(inputs=inputs) == api.outcome(inputs=inputs)


def test_a_flood_of_output_keeps_its_end(api):
    log = api.log(api.run(inputs={"agent://cy": {"flood": 20_000}}), "agent://cy")
    assert log.startswith("[earlier output dropped]")
    assert "line 19999" in log
    assert len(log) < 300_000


def test_agents_die_even_when_hosting_and_their_template_are_killed_together(tmp_path):
    with stack(tmp_path, PACKS_DIR=PACKS) as api:
        api.submit(inputs=stuck(tmp_path))
        ann = reported(tmp_path / "ann")
        both = [api.server.process.pid, psutil.Process(ann["pid"]).ppid()]
        for ending in (signal.SIGSTOP, signal.SIGKILL):
            for pid in both:
                os.kill(pid, ending)
        until(lambda: not alive(ann["pid"]) and not alive(ann["helper"]))
        api.server.process.wait()
        api.server.start()
        until(lambda: not token_files(api.data))


@pytest.mark.parametrize(
    ("said", "cancel", "status"),
    [("APPROVE", False, "completed"), ("BLOCK", False, "failed"), ("BLOCK", True, "cancelled")],
)
def test_a_commitment_over_an_agents_head_stands_only_if_it_had_no_veto(either, tmp_path, said, cancel, status):
    orders = {"say": said, "report": str(tmp_path / "ann"), "gate": str(tmp_path / "go")}
    run = either.submit(template="tyrant", inputs={"ann": orders})
    either.hear(run, "Commitment", "chair")
    if cancel:
        either.cancel(run)
    else:
        (tmp_path / "go").touch()
    assert either.wait(run)["status"] == status


def test_a_misspelt_confidence_is_an_error_and_not_certainty(api):
    run = api.run(inputs={"ann": {"answer": {"recommendation": "APPROVE", "confidance": 0.1}}})
    assert "did you mean `confidence`" in run["error"]["message"]
