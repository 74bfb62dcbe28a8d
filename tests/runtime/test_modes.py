"""The proposal, task, handoff, quorum and multi-round modes, on both runtimes."""

import math

import pytest
from macp.modes.handoff.v1.handoff_pb2 import HandoffAcceptPayload

from tests.runtime.client import PANEL, denials, new_id, now_ms, outcome
from tests.runtime.moves import HANDOFF, MULTI_ROUND, PROPOSAL, QUORUM, TASK, move

OPEN, RESOLVED, INVALID, FORBIDDEN = "OPEN", "RESOLVED", "INVALID_ENVELOPE", "FORBIDDEN"


class Table:
    """One session. Calling it sends a message, and gives the state, the error code or the denial codes."""

    def __init__(self, runtime, mode, rules=None, **start):
        self.runtime, self.mode, self.id = runtime, mode, new_id()
        self.started = self("SessionStart", policy_version=runtime.policy(rules, mode=mode) if rules else "", **start)

    def __call__(self, *args, **fields):
        ack = self.runtime.submit(move(self.mode, self.id, *args, **fields))
        return ",".join(code for code, *_ in denials(ack)) or outcome(ack)


@pytest.mark.parametrize(
    ("mode", "refused", "accepted"),
    [
        (PROPOSAL, [()], ("lead",)),
        (TASK, [(), ("lead",)], ("ann",)),
        (HANDOFF, [(), ("lead",), ("ann", "bob")], ("lead", "ann")),
        (QUORUM, [()], ("ann",)),
        (MULTI_ROUND, [()], ("ann",)),
    ],
)
def test_each_mode_needs_its_participants(runtime, mode, refused, accepted):
    assert {Table(runtime, mode, participants=names).started for names in refused} == {INVALID}
    assert Table(runtime, mode, participants=accepted).started == OPEN


def test_a_negotiation_ends_when_all_accept_the_same_proposal(runtime):
    send = Table(runtime, PROPOSAL, {"counter_proposal": {"max_rounds": 1}}, participants=PANEL[:2])
    assert send("Accept") == send("CounterProposal") == INVALID
    assert send("Proposal", "eve") == FORBIDDEN
    assert [send("Proposal"), send("Proposal")] == [OPEN, INVALID]
    assert [send("CounterProposal", "ann"), send("CounterProposal", proposal_id="p3")] == [OPEN, INVALID]
    assert send("Accept") == send("Accept", "ann", proposal_id="p2") == OPEN
    assert send("Commitment") == INVALID
    assert send("Accept", proposal_id="p2") == OPEN
    assert [send("Commitment", "ann"), send("Commitment")] == [FORBIDDEN, RESOLVED]


@pytest.mark.parametrize(("criterion", "needed"), [("initiator", PANEL[:1]), ("counterparty", ("lead", "bob", "cat"))])
def test_the_policy_says_who_must_accept(runtime, criterion, needed):
    send = Table(runtime, PROPOSAL, {"acceptance": {"criterion": criterion}})
    send("Proposal", "ann")
    for name in needed:
        assert [send("Commitment"), send("Accept", name)] == [INVALID, OPEN]
    assert send("Commitment") == RESOLVED


def test_a_terminal_rejection_allows_a_commitment_until_its_proposal_is_withdrawn(runtime):
    send = Table(runtime, PROPOSAL)
    assert send("Proposal", "ann") == send("CounterProposal", "bob") == send("Reject") == OPEN
    assert [send("Commitment"), send("Reject", terminal=True)] == [INVALID, OPEN]
    assert [send("Withdraw"), send("Withdraw", "ann")] == [FORBIDDEN, OPEN]
    assert send("Withdraw", "ann") == send("Accept") == send("Commitment") == INVALID
    assert send("Reject", proposal_id="p2", terminal=True) == OPEN
    assert send("Commitment", outcome_positive=True) == RESOLVED


def test_a_task_is_requested_once_taken_once_and_reported_once(runtime):
    send = Table(runtime, TASK, {"completion": {"require_output": True}})
    assert send("TaskAccept", "ann") == send("TaskRequest", requested_assignee="eve") == INVALID
    assert send("TaskRequest", "ann") == FORBIDDEN
    assert [send("TaskRequest"), send("TaskRequest", task_id="t2")] == [OPEN, INVALID]
    assert send("TaskAccept") == send("TaskComplete", "ann") == FORBIDDEN
    assert send("TaskReject", "bob") == send("TaskAccept", "ann") == send("TaskUpdate", "ann") == OPEN
    assert send("TaskAccept", "cat") == send("Commitment") == INVALID
    assert send("TaskReject", "ann") == "reassignment_not_allowed"
    assert [send("TaskComplete", "ann", output=b"42"), send("TaskFail", "ann")] == [OPEN, FORBIDDEN]
    assert [send("Commitment", "ann"), send("Commitment")] == [FORBIDDEN, RESOLVED]


def test_a_task_may_be_given_back_and_needs_output_if_the_policy_says_so(runtime):
    rules = {"assignment": {"allow_reassignment_on_reject": True}, "completion": {"require_output": True}}
    send = Table(runtime, TASK, rules)
    assert send("TaskRequest") == send("TaskAccept", "ann") == send("TaskReject", "ann") == OPEN
    assert [send("TaskAccept", "ann"), send("TaskAccept", "bob"), send("TaskComplete", "bob")] == [INVALID, OPEN, OPEN]
    assert [send("Commitment"), send("Commitment", outcome_positive=False)] == ["output_required", RESOLVED]


def test_the_named_assignees_rejection_allows_only_a_negative_commitment(runtime):
    send = Table(runtime, TASK)
    send("TaskRequest", requested_assignee="ann")
    assert [send("TaskReject", "bob"), send("TaskReject", "ann")] == [FORBIDDEN, OPEN]
    assert [send("Commitment"), send("Commitment", outcome_positive=False)] == [INVALID, RESOLVED]


@pytest.mark.parametrize("progress", [math.nan, math.inf])
def test_progress_that_is_not_finite_is_accepted_and_spoils_the_session(runtime, progress):
    send = Table(runtime, TASK)
    assert send("TaskRequest") == send("TaskAccept", "ann") == send("TaskUpdate", "ann", progress=progress) == OPEN
    assert send("TaskComplete", "ann") == INVALID


def test_a_handoff_is_offered_to_one_target_at_a_time(runtime):
    send, second = Table(runtime, HANDOFF), {"handoff_id": "h2", "target_participant": "bob"}
    assert send("HandoffAccept", "ann") == send("HandoffOffer", target_participant="lead") == INVALID
    assert [send("HandoffOffer", "bob"), send("HandoffOffer"), send("HandoffContext")] == [FORBIDDEN, OPEN, OPEN]
    assert send("HandoffContext", "ann") == send("HandoffAccept", "bob") == FORBIDDEN
    assert send("HandoffOffer", **second) == send("Commitment") == INVALID
    assert send("HandoffAccept", "ann", accepted_by="ann", implicit=True) == INVALID
    assert send("HandoffAccept", "ann", {"message_id": "implicit-accept:h1"}) == INVALID
    assert send("HandoffDecline", "ann") == OPEN
    assert send("HandoffAccept", "ann") == send("HandoffOffer", handoff_id="h2") == INVALID
    assert send("HandoffOffer", **second) == send("HandoffAccept", "bob", handoff_id="h2") == OPEN
    assert send("HandoffOffer", handoff_id="h3", target_participant="cat") == INVALID
    assert [send("Commitment", "bob"), send("Commitment")] == [FORBIDDEN, RESOLVED]


def test_an_unanswered_offer_is_accepted_in_the_targets_name_by_the_next_sweep(launch):
    runtime = launch(MACP_CLEANUP_INTERVAL_SECS="1")
    send = Table(runtime, HANDOFF, {"acceptance": {"implicit_accept_timeout_ms": 1}})
    send("HandoffOffer")
    responses = runtime.stream(subscribe_session_id=send.id).responses
    _, offer, accept = (next(responses).envelope for _ in range(3))
    responses.cancel()
    assert (accept.message_type, accept.message_id, accept.sender) == ("HandoffAccept", "implicit-accept:h1", "ann")
    assert offer.timestamp_unix_ms <= accept.timestamp_unix_ms <= now_ms()
    assert HandoffAcceptPayload.FromString(accept.payload) == HandoffAcceptPayload(
        handoff_id="h1", accepted_by="ann", reason="implicit accept (timeout)", implicit=True
    )
    assert [entry.participant_id for entry in runtime.session(send.id).participant_activity] == ["lead"]
    assert [send("HandoffDecline", "ann"), send("Commitment")] == [INVALID, RESOLVED]


def test_a_quorum_is_reached_by_one_ballot_each(runtime):
    send = Table(runtime, QUORUM)
    assert send("Approve", "ann") == send("Commitment") == send("ApprovalRequest", required_approvals=5) == INVALID
    assert send("ApprovalRequest", "ann") == FORBIDDEN
    assert [send("ApprovalRequest"), send("ApprovalRequest", request_id="r2")] == [OPEN, INVALID]
    assert [send("Approve", "eve"), send("Approve", "ann"), send("Abstain", "bob")] == [FORBIDDEN, OPEN, OPEN]
    assert send("Approve", "bob") == send("Commitment") == send("Commitment", outcome_positive=False) == INVALID
    assert [send("Approve", "cat"), send("Commitment", "cat"), send("Commitment")] == [OPEN, FORBIDDEN, RESOLVED]


@pytest.mark.parametrize(
    ("rules", "answer"), [({}, RESOLVED), ({"threshold": {"type": "percentage", "value": 51}}, "threshold_not_met")]
)
def test_only_a_policys_threshold_bars_a_positive_commitment_after_a_lost_ballot(runtime, rules, answer):
    send = Table(runtime, QUORUM, rules)
    assert send("ApprovalRequest", required_approvals=3) == send("Reject", "ann") == send("Abstain", "bob") == OPEN
    assert send("Commitment") == answer


def test_the_payload_of_another_modes_reject_is_refused(runtime):
    send = Table(runtime, QUORUM)
    send("ApprovalRequest")
    foreign = move(PROPOSAL, send.id, "Reject", proposal_id="r1", terminal=True).payload
    assert [send("Reject", "ann", {"payload": foreign}), send("Reject", "ann")] == [INVALID, OPEN]


def test_rounds_go_on_until_all_values_are_equal(runtime):
    send = Table(runtime, MULTI_ROUND, {"commitment": {"authority": "any_participant"}}, participants=("ann", "bob"))
    assert [send("Contribute"), send("Contribute", "ann", value="")] == [FORBIDDEN, INVALID]
    assert [send("Contribute", "ann"), send("Commitment")] == [OPEN, INVALID]
    assert [send("Contribute", "bob", value="8"), send("Commitment")] == [OPEN, INVALID]
    assert send("Contribute", "ann", {"payload": b'{"value": "8"}'}) == OPEN
    assert send("Contribute", "ann") == INVALID
    assert [send("Commitment", "ann"), send("Commitment")] == [FORBIDDEN, RESOLVED]
