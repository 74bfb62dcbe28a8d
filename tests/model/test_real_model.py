"""Tier 3. The stock coordinator is plain code, and the specialists think on a real model.

These hold the plumbing, not the verdict, so that any model will do.
"""

import os

import pytest

from tests.model.panel import ERRAND, PACKS, REVIEW, of_type
from tests.support.stack import RUNTIMES, stack

pytestmark = pytest.mark.real_model

SPECIALISTS = ["ann", "bob", "cy"]
ORDER = {"order": "a kettle for 30 euros", "complaint": "it arrived broken"}


@pytest.fixture(scope="module", params=RUNTIMES)
def api(request, tmp_path_factory):
    given = {name: value for name, value in os.environ.items() if name.startswith("MOOT_TEST_MODEL")}
    model = {name.replace("_TEST", "", 1): value for name, value in given.items()}
    with stack(tmp_path_factory.mktemp("stack"), request.param, PACKS_DIR=PACKS, **model) as api:
        yield api


def finished(api, ref, inputs):
    run = api.submit(ref, inputs=inputs)
    events = api.events(run)
    run = events[-1]["run"]
    assert (run["status"], run["agentExecution"]) == ("completed", "llm"), run["error"]
    assert "the script spoke" not in str(events)
    return run, events


def sent(events, sender):
    return [each["messageType"] for each in of_type(events, "message") if each["participantId"] == sender]


def thinkers(events):
    return sorted({each["participantId"] for each in of_type(events, "model.call")})


@pytest.mark.parametrize("signallers", [SPECIALISTS, []], ids=["with signals", "without signals"])
def test_a_decision(api, signallers):
    run, events = finished(api, REVIEW, ORDER | dict.fromkeys(signallers, "signal"))
    assert thinkers(events) == SPECIALISTS
    for name in SPECIALISTS:
        assert sent(events, name) in (["Evaluation", "Vote"], ["Objection", "Evaluation", "Vote"])
    signals = [each for each in of_type(events, "signal") if "thinking" in each["data"].values()]
    assert sorted(each["participantId"] for each in signals) == signallers

    votes = [vote["vote"] for vote in run["outcome"]["votes"]]
    if votes.count("APPROVE") != votes.count("REJECT"):
        assert run["outcome"]["positive"] is (votes.count("APPROVE") > votes.count("REJECT"))
        assert sent(events, "chair") == ["SessionStart", "Proposal", "Commitment"]


def test_a_delegated_task(api):
    run, events = finished(api, ERRAND, {"customer": "Maria"})
    assert thinkers(events) == ["ann"]
    work = sent(events, "ann")
    assert work in (["TaskAccept", "TaskComplete"], ["TaskAccept", "TaskFail"], ["TaskReject"])
    assert run["outcome"]["positive"] is ("TaskComplete" in work)
    assert sent(events, "chair") == ["SessionStart", "TaskRequest", "Commitment"]
