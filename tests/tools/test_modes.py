"""Every mode from start to commitment, through the tools alone."""

from macp_sdk.constants import MODE_DECISION, MODE_HANDOFF, MODE_MULTI_ROUND, MODE_PROPOSAL, MODE_QUORUM, MODE_TASK

YES = {"action": "go", "outcome_positive": True, "reason": "agreed"}
RESOLVED = {"accepted": "Commitment", "state": "RESOLVED"}


def test_a_decision(table):
    lead, ann, bob = table(MODE_DECISION)
    lead("proposal", proposal_id="p1", option="ship", supporting_data={"größe": [1, 2]})
    assert ann.last_payload()["supporting_data"] == {"größe": [1, 2]}
    ann("evaluation", proposal_id="p1", recommendation="APPROVE", confidence=0)
    assert bob.last_payload()["confidence"] == 0
    bob("objection", proposal_id="p1", reason="it is Friday", severity="low")
    ann("vote", proposal_id="p1", vote="APPROVE")
    assert "before anyone has voted" in bob.refused("objection", proposal_id="p1", reason="late", severity="high")
    assert "FORBIDDEN" in ann.refused("commit", **YES)
    assert lead.heard() == [
        ("lead", "SessionStart"),
        ("lead", "Proposal"),
        ("ann", "Evaluation"),
        ("bob", "Objection"),
        ("ann", "Vote"),
    ]
    assert lead("commit", **YES) == RESOLVED
    assert bob("read_session")["state"] == "RESOLVED"


def test_a_negotiation(table):
    lead, ann, bob = table(MODE_PROPOSAL)
    lead("proposal", proposal_id="p1", title="100", tags=["price"])
    ann("reject", proposal_id="p1", reason="too dear")
    assert lead.last_payload() == {"proposal_id": "p1", "terminal": False, "reason": "too dear"}
    ann("counter_proposal", proposal_id="p2", supersedes_proposal_id="p1", title="80", details="in cash")
    assert "made yourself" in ann.refused("withdraw", proposal_id="p1")
    lead("withdraw", proposal_id="p1")
    assert "INVALID_ENVELOPE" in lead.refused("commit", **YES)
    for party in (lead, ann, bob):
        party("accept", proposal_id="p2")
    assert lead("commit", **YES) == RESOLVED


def test_a_task_that_is_completed(table):
    lead, ann, bob = table(MODE_TASK)
    lead("task_request", task_id="t1", title="Count", instructions="Count the stock", deadline_unix_ms=2**50)
    assert "one task" in lead.refused("task_request", task_id="t2", title="More", instructions="Again")
    bob("task_reject", task_id="t1", reason="busy")
    ann("task_accept", task_id="t1")
    assert lead.last_payload() == {"task_id": "t1", "assignee": "ann"}
    ann("task_update", task_id="t1", status="counting", progress=0.5)
    assert "that you have taken" in bob.refused("task_complete", task_id="t1", summary="mine")
    ann("task_complete", task_id="t1", summary="counted", output={"items": 12})
    assert lead.last_payload()["output"] == {"items": 12}
    assert lead("commit", **YES) == RESOLVED


def test_a_task_that_fails(table):
    lead, ann, _ = table(MODE_TASK)
    lead("task_request", task_id="t1", title="Count", instructions="Count the stock", requested_assignee="ann")
    ann("task_accept", task_id="t1")
    ann("task_fail", task_id="t1", reason="the door is locked", retryable=True)
    assert lead("commit", action="task.failed", outcome_positive=False, reason="locked") == RESOLVED


def test_a_handoff(table):
    lead, ann, bob = table(MODE_HANDOFF)
    assert "made to you" in ann.refused("handoff_accept", handoff_id="h1")
    lead("handoff_offer", handoff_id="h1", target_participant="ann", scope="ticket 7")
    ann("handoff_decline", handoff_id="h1", reason="on leave")
    lead("handoff_offer", handoff_id="h2", target_participant="bob", scope="ticket 7")
    lead("handoff_context", handoff_id="h2", context="abcd")
    assert bob.last_payload()["context"] == "abcd"
    bob("handoff_accept", handoff_id="h2")
    assert lead.last_payload() == {"handoff_id": "h2", "accepted_by": "bob", "implicit": False}
    assert lead("commit", **YES) == RESOLVED


def test_a_quorum(table):
    lead, ann, bob = table(MODE_QUORUM)
    assert "once it has been made" in ann.refused("approve", request_id="r1")
    lead("approval_request", request_id="r1", action="release", required_approvals=1)
    lead("abstain", request_id="r1")
    bob("reject", request_id="r1")
    assert "INVALID_ENVELOPE" in lead.refused("commit", **YES)
    ann("approve", request_id="r1")
    assert lead("commit", **YES) == RESOLVED


def test_rounds_until_the_values_converge(table):
    lead, ann, bob = table(MODE_MULTI_ROUND)
    for party, value in ((lead, "5"), (ann, "5"), (bob, "8")):
        party("contribute", value=value)
    assert lead.last_payload() == {"value": "8"}
    assert "INVALID_ENVELOPE" in lead.refused("commit", **YES)
    bob("contribute", value="5")
    assert lead("commit", **YES) == RESOLVED
