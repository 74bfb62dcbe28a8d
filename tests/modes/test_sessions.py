"""Scripted agents on both runtimes: the edges of each mode, crashes and suspension."""

from random import Random

import pytest

from moot_agent.modes.procedure import Impasse
from tests.modes.cases import CHAIR, PROCEDURES, Case, play_out, random_case, says, write_pack
from tests.support.stack import RUNTIMES, stack
from tests.support.waiting import until


def moves(*words):
    return says("move", *words)


def choices(**words):
    return {name: says("choice", word) for name, word in words.items()}


DONE = [{"say": {"status": "COMPLETE", "output": {"n": 1}}}]
GIVES_UP = says("status", "DECLINE", works=True)
HAGGLE = {"ann": moves("COUNTER"), "bob": moves("REJECT", "ACCEPT")}
ONE_YES = {"ann": moves("ACCEPT"), "bob": moves("REJECT")}
OFFER = (CHAIR, "HandoffOffer", {"handoff_id": "h", "target_participant": "ann"})
NOTES = (CHAIR, "HandoffContext", {"handoff_id": "h", "context": "naïve {notes}"})
EDGES = {
    "a-refused-offer-is-improved": (Case("proposal", HAGGLE), True, "the offer of ann"),
    "any-reject-is-terminal": (
        Case("proposal", HAGGLE, {"rejection": {"terminal_on_any_reject": True}}),
        False,
        "Ended by bob",
    ),
    "all-parties-must-accept": (Case("proposal", ONE_YES), False, "no better offer came"),
    "the-initiator-alone-decides": (
        Case(
            "proposal",
            ONE_YES,
            {"acceptance": {"criterion": "initiator"}},
            ((CHAIR, "Proposal", {"proposal_id": "p", "details": "plain text"}),),
            initiator="ann",
        ),
        True,
        '{"text":"plain text"}',
    ),
    "an-open-task-goes-to-the-next": (Case("task", {"ann": says("status", "DECLINE"), "bob": DONE}), True, "by bob"),
    "nobody-takes-an-open-task": (Case("task", {"ann": says("status", "DECLINE")}), None, "Nobody took"),
    "a-task-is-handed-back": (
        Case("task", {"ann": GIVES_UP, "bob": DONE}, {"assignment": {"allow_reassignment_on_reject": True}}),
        True,
        "by bob",
    ),
    "a-task-cannot-be-handed-back": (Case("task", {"ann": GIVES_UP, "bob": DONE}), False, "Failed by ann"),
    "output-is-required": (
        Case("task", {"ann": says("status", "COMPLETE")}, {"completion": {"require_output": True}}),
        False,
        "requires an output",
    ),
    "context-follows-the-offer": (
        Case("handoff", choices(ann="DECLINE", bob="ACCEPT"), {}, (OFFER, NOTES)),
        True,
        "bob",
    ),
    "a-majority-by-default": (Case("quorum", choices(ann="APPROVE", bob="REJECT")), False, "short of the 2"),
    "a-share-counts-the-coordinator": (
        Case("quorum", choices(ann="APPROVE", bob="APPROVE"), {"threshold": {"type": "percentage", "value": 100}}),
        True,
        "2 for",
    ),
    "a-coordinator-is-no-second-signature": (
        Case("quorum", choices(ann="APPROVE"), {"threshold": {"type": "n_of_m", "value": 2}}),
        False,
        "short of the 2",
    ),
    "an-abstention-counts-against": (
        Case("quorum", choices(ann="APPROVE", bob="ABSTAIN"), {"abstention": {"interpretation": "implicit_reject"}}),
        False,
        "1 for and 1 against,",
    ),
    "equal-numbers-agree": (Case("multi_round", {"ann": says("value", 8), "bob": says("value", 8.0)}), True, "on 8 in"),
}
AGREEABLE = {
    "proposal": moves("ACCEPT"),
    "task": DONE,
    "handoff": says("choice", "ACCEPT"),
    "quorum": says("choice", "APPROVE"),
    "multi_round": says("value", 1),
    "decision": says("recommendation", "APPROVE"),
}
RANDOM = {f"random-{mode}-{n}".replace("_", "-"): random_case(mode, Random(n)) for mode in PROCEDURES for n in range(8)}
CASES = {
    **{name: case for name, (case, _, _) in EDGES.items()},
    **{mode.replace("_", "-"): Case(mode, {"ann": script}) for mode, script in AGREEABLE.items()},
    **RANDOM,
    "silence": Case("handoff", choices(ann="DECLINE"), {"acceptance": {"implicit_accept_timeout_ms": 10}}),
}


@pytest.fixture(scope="module", params=RUNTIMES)
def api(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    write_pack(folder / "packs", CASES)
    limits = {"MACP_SESSION_START_LIMIT_PER_MINUTE": "1000"}
    with stack(folder, request.param, limits, PACKS_DIR=str(folder / "packs")) as api:
        yield api


def submit(api, name, **scripts):
    name = name.replace("_", "-")
    return api.submit(f"cases/{name}@1.0.0", inputs=CASES[name].scripts | scripts)


def outcome_of(api, run):
    ended = api.wait(run)
    assert ended["status"] == "completed", ended["error"]
    return ended["outcome"]


@pytest.mark.parametrize("name", EDGES)
def test_an_edge_of_a_mode(api, name):
    _, positive, reason = EDGES[name]
    outcome = outcome_of(api, submit(api, name))
    assert outcome["positive"] is positive, outcome
    assert reason in outcome["reason"]


def test_the_runtime_takes_all_that_random_sessions_say_and_they_end_as_they_do_in_memory(api):
    runs = {name: submit(api, name) for name in RANDOM}
    for name, case in RANDOM.items():
        conclusion, _, _ = play_out(case, Random(0))
        expected = None if isinstance(conclusion, Impasse) else conclusion[0].positive
        assert outcome_of(api, runs[name])["positive"] is expected, case


def test_a_later_target_reads_the_context_as_the_author_wrote_it(api):
    run = api.wait(submit(api, "context-follows-the-offer"))
    assert "naïve {notes}" in api.log(run, "bob")


@pytest.mark.parametrize("mode", PROCEDURES)
@pytest.mark.parametrize(
    ("step", "message"), [({"crash": True}, "out of order"), ({"say": "yes, I suppose"}, "answer with a")]
)
def test_a_crash_or_a_garbled_reply_is_never_an_answer(api, mode, step, message):
    run = api.wait(submit(api, mode, ann=[step]))
    assert (run["status"], run["error"]["errorCode"]) == ("failed", "AGENT_FAILED")
    assert message in run["error"]["message"]


@pytest.mark.parametrize("seconds", [0.05, 60], ids=["late", "silent"])
def test_a_handoff_is_accepted_for_a_slow_target_where_the_policy_says_so(api, seconds):
    outcome = outcome_of(api, submit(api, "silence", ann=says("choice", "DECLINE", thinks=seconds)))
    assert outcome["positive"] is True
    assert "implicit accept" in outcome["reason"]


@pytest.mark.parametrize("mode", AGREEABLE)
def test_an_answer_given_during_a_suspension_is_sent_after_the_resume(api, mode, tmp_path):
    gate = tmp_path / "gate"
    run = submit(api, mode, ann=[AGREEABLE[mode][0] | {"gate": str(gate)}])
    until(lambda: api.log(run, "ann"), what="the question")
    api.http.post(f"/runs/{run['runId']}/suspend", json={}).raise_for_status()
    until(lambda: api.get(run)["status"] == "suspended", what="the suspension")
    gate.touch()
    until(lambda: "answering" in api.log(run, "ann"), what="the answer")
    assert api.get(run)["status"] == "suspended"
    api.http.post(f"/runs/{run['runId']}/resume", json={}).raise_for_status()
    assert outcome_of(api, run)["positive"] is True
