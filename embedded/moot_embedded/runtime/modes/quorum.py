"""Quorum mode: one request and one ballot each, until enough approve or too few still can."""

from typing import Annotated, Literal

from macp.modes.quorum.v1 import quorum_pb2 as pb
from macp.v1.envelope_pb2 import Envelope
from msgspec import Meta, Struct
from msgspec.structs import replace

from moot_embedded.runtime.modes.contract import Mode, Terms, describe, find_move, read_commitment
from moot_embedded.runtime.refusals import Denial, decode, policy_denied, require
from moot_embedded.runtime.rules import Rules


class Threshold(Struct, frozen=True):
    type: Literal["n_of_m", "count", "percentage"] = "n_of_m"
    value: Annotated[float, Meta(gt=0)] = 0.0  # Left out, the request's own number stands.

    def __post_init__(self) -> None:
        if not self.value.is_integer():
            raise ValueError("value must be a whole number")
        if self.type == "percentage" and self.value > 100:
            raise ValueError("a percentage must be 100 or less")

    def approvals(self, participants: int) -> int:
        """A percentage is rounded up."""
        return (int(self.value) * participants + 99) // 100 if self.type == "percentage" else int(self.value)


class Abstention(Struct, frozen=True):
    """Checked at registration. The real runtime counts only approvals, so these change no outcome."""

    counts_toward_quorum: bool = False
    interpretation: Literal["neutral", "implicit_reject", "ignored"] = "neutral"


class QuorumRules(Rules, frozen=True):
    threshold: Threshold = Threshold()
    abstention: Abstention = Abstention()


class Poll(Struct, frozen=True):
    request_id: str = ""
    required: int = 0
    voters: frozenset[str] = frozenset()
    approvals: int = 0


def step(state: Poll, terms: Terms[QuorumRules], envelope: Envelope) -> Poll:
    terms.authorize(envelope, opening="ApprovalRequest")
    if envelope.message_type != "Commitment":
        return find_move(_MOVES, envelope)(state, terms, envelope)
    positive = read_commitment(terms, envelope).outcome_positive
    require(state.request_id, "a Commitment needs an ApprovalRequest first")
    missing, undecided = state.required - state.approvals, len(terms.participants) - len(state.voters)
    tally = f"{state.approvals} of {state.required} required approvals"
    require(not 0 < missing <= undecided, f"the ballot is still open: {tally}, and {undecided} yet to vote")
    # Only a policy's threshold bars a positive commitment; the request's own number does not.
    if positive and missing > 0 and terms.rules.threshold.value:
        raise policy_denied([Denial("threshold_not_met", tally)])
    return state


def _request(state: Poll, terms: Terms[QuorumRules], envelope: Envelope) -> Poll:
    request, participants = decode(pb.ApprovalRequestPayload, envelope.payload), len(terms.participants)
    require(not state.request_id, "the session already has its one ApprovalRequest")
    require(request.request_id, "request_id must not be empty")
    require(1 <= request.required_approvals <= participants, f"required_approvals must be from 1 to {participants}")
    return Poll(request.request_id, terms.rules.threshold.approvals(participants) or request.required_approvals)


def _cast(state: Poll, terms: Terms[QuorumRules], envelope: Envelope) -> Poll:
    request_id = decode(_BALLOTS[envelope.message_type], envelope.payload).request_id
    require(state.request_id and request_id == state.request_id, "request_id names no ApprovalRequest of this session")
    require(envelope.sender not in state.voters, "the sender has already cast a ballot")
    approvals = state.approvals + (envelope.message_type == "Approve")
    return replace(state, voters=state.voters | {envelope.sender}, approvals=approvals)


_BALLOTS = {"Approve": pb.ApprovePayload, "Reject": pb.RejectPayload, "Abstain": pb.AbstainPayload}
_MOVES = {"ApprovalRequest": _request, **dict.fromkeys(_BALLOTS, _cast)}

QUORUM = Mode(
    descriptor=describe(
        "macp.mode.quorum.v1",
        _MOVES,
        title="Quorum Mode",
        description="Participants approve, reject or abstain on one request; one Commitment ends the session.",
        determinism_class="semantic-deterministic",
        participant_model="quorum",
    ),
    rules=QuorumRules,
    initial=Poll(),
    step=step,
)
