"""Proposal mode: offers and counter-offers, until one is accepted or a rejection is final."""

from collections.abc import Mapping
from typing import Literal

from macp.modes.proposal.v1 import proposal_pb2 as pb
from macp.v1.envelope_pb2 import Envelope
from msgspec import Struct
from msgspec.structs import replace

from moot_embedded.runtime.modes.contract import Mode, Terms, describe, find_move, read_commitment
from moot_embedded.runtime.refusals import Code, decode, require, require_text
from moot_embedded.runtime.rules import Rules, check_unsigned


class Acceptance(Struct, frozen=True):
    criterion: Literal["all_parties", "counterparty", "initiator"] = "all_parties"


class CounterProposals(Struct, frozen=True):
    max_rounds: int = 0  # 0 sets no limit.

    def __post_init__(self) -> None:
        check_unsigned("max_rounds", self.max_rounds)


class Rejection(Struct, frozen=True):
    terminal_on_any_reject: bool = False


class ProposalRules(Rules, frozen=True):
    acceptance: Acceptance = Acceptance()
    counter_proposal: CounterProposals = CounterProposals()
    rejection: Rejection = Rejection()


class Negotiation(Struct, frozen=True):
    proposers: Mapping[str, str] = {}  # By proposal. One that was countered stays live.
    withdrawn: frozenset[str] = frozenset()
    rejected_for_good: frozenset[str] = frozenset()
    accepted: Mapping[str, str] = {}  # Each sender's latest choice.
    rounds: int = 0


def step(state: Negotiation, terms: Terms[ProposalRules], envelope: Envelope) -> Negotiation:
    if envelope.message_type != "Commitment":
        terms.require_participant(envelope.sender)
        return find_move(_MOVES, envelope)(state, terms.rules, envelope)
    # The real runtime does not compare the commitment's sign with how the negotiation ended.
    read_commitment(terms, envelope)
    live = state.proposers.keys() - state.withdrawn
    require(
        state.rejected_for_good or any(_is_agreed(state, terms, proposal_id) for proposal_id in live),
        f"a Commitment needs a proposal accepted by {terms.rules.acceptance.criterion}, or a terminal Reject",
    )
    return state


def _is_agreed(state: Negotiation, terms: Terms[ProposalRules], proposal_id: str) -> bool:
    match terms.rules.acceptance.criterion:
        case "initiator":
            needed = [terms.initiator]
        case "counterparty":
            needed = [name for name in terms.participants if name != state.proposers[proposal_id]]
        case "all_parties":
            needed = list(terms.participants)
    return all(state.accepted.get(name) == proposal_id for name in needed)


def _require_known(state: Negotiation, proposal_id: str, field: str = "proposal_id") -> None:
    require(proposal_id in state.proposers, f"{field} names no proposal of this session")


def _require_live(state: Negotiation, proposal_id: str) -> None:
    _require_known(state, proposal_id)
    require(proposal_id not in state.withdrawn, "the proposal has been withdrawn")


def _add(state: Negotiation, proposal: pb.ProposalPayload | pb.CounterProposalPayload, sender: str) -> Negotiation:
    require_text(proposal, "proposal_id")
    require(proposal.proposal_id not in state.proposers, "proposal_id is already taken")
    return replace(state, proposers={**state.proposers, proposal.proposal_id: sender})


def _propose(state: Negotiation, rules: ProposalRules, envelope: Envelope) -> Negotiation:
    return _add(state, decode(pb.ProposalPayload, envelope.payload), envelope.sender)


def _counter(state: Negotiation, rules: ProposalRules, envelope: Envelope) -> Negotiation:
    counter = decode(pb.CounterProposalPayload, envelope.payload)
    _require_known(state, counter.supersedes_proposal_id, "supersedes_proposal_id")
    limit = rules.counter_proposal.max_rounds
    require(not limit or state.rounds < limit, f"the policy allows {limit} counter-proposal(s)")
    return replace(_add(state, counter, envelope.sender), rounds=state.rounds + 1)


def _accept(state: Negotiation, rules: ProposalRules, envelope: Envelope) -> Negotiation:
    proposal_id = decode(pb.AcceptPayload, envelope.payload).proposal_id
    _require_live(state, proposal_id)
    return replace(state, accepted={**state.accepted, envelope.sender: proposal_id})


def _reject(state: Negotiation, rules: ProposalRules, envelope: Envelope) -> Negotiation:
    rejection = decode(pb.RejectPayload, envelope.payload)
    _require_live(state, rejection.proposal_id)
    if rejection.terminal or rules.rejection.terminal_on_any_reject:
        return replace(state, rejected_for_good=state.rejected_for_good | {rejection.proposal_id})
    return state


def _withdraw(state: Negotiation, rules: ProposalRules, envelope: Envelope) -> Negotiation:
    proposal_id = decode(pb.WithdrawPayload, envelope.payload).proposal_id
    _require_known(state, proposal_id)
    require(state.proposers[proposal_id] == envelope.sender, "only its proposer may withdraw it", Code.FORBIDDEN)
    _require_live(state, proposal_id)
    return replace(
        state, withdrawn=state.withdrawn | {proposal_id}, rejected_for_good=state.rejected_for_good - {proposal_id}
    )


_MOVES = {
    "Proposal": _propose,
    "CounterProposal": _counter,
    "Accept": _accept,
    "Reject": _reject,
    "Withdraw": _withdraw,
}

PROPOSAL = Mode(
    descriptor=describe(
        "macp.mode.proposal.v1",
        _MOVES,
        title="Proposal Mode",
        description="Peers propose, counter, accept, reject and withdraw; one Commitment ends the session.",
        determinism_class="semantic-deterministic",
        participant_model="peer",
    ),
    rules=ProposalRules,
    initial=Negotiation(),
    step=step,
)
