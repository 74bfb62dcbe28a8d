"""Decision mode: proposals, then evaluations and objections, then votes, then one Commitment."""

import math

from macp.modes.decision.v1.decision_pb2 import EvaluationPayload, ObjectionPayload, ProposalPayload, VotePayload
from macp.v1.envelope_pb2 import Envelope
from msgspec.structs import replace

from moot_embedded.runtime.modes.contract import Mode, Terms, describe, read_commitment
from moot_embedded.runtime.modes.decision_policy import DecisionRules, Deliberation, denials
from moot_embedded.runtime.refusals import Code, decode, policy_denied, require, require_text


def step(state: Deliberation, terms: Terms[DecisionRules], envelope: Envelope) -> Deliberation:
    if envelope.message_type == "Commitment":
        commitment = read_commitment(terms, envelope)
        _require_usable(state)
        require(state.proposals, "a Commitment needs a Proposal first")
        if denied := denials(state, terms, commitment.outcome_positive):
            raise policy_denied(denied)
        return state
    require(envelope.message_type in _MOVES, "Decision mode has no such message type", Code.FORBIDDEN)
    terms.require_participant(envelope.sender)
    _require_usable(state)
    require(envelope.message_type == "Vote" or not state.votes, "the first Vote has ended the deliberation")
    return _MOVES[envelope.message_type](state, envelope)


def _require_usable(state: Deliberation) -> None:
    require(not state.spoiled, "an Evaluation with a confidence of NaN has made this session unusable")


def _require_proposal(state: Deliberation, proposal_id: str) -> None:
    require(proposal_id in state.proposals, "proposal_id names no Proposal of this session")


def _propose(state: Deliberation, envelope: Envelope) -> Deliberation:
    proposal = decode(ProposalPayload, envelope.payload)
    require_text(proposal, "proposal_id", "option")
    require(proposal.proposal_id not in state.proposals, "proposal_id is already taken")
    return replace(state, proposals=state.proposals | {proposal.proposal_id})


def _evaluate(state: Deliberation, envelope: Envelope) -> Deliberation:
    evaluation = decode(EvaluationPayload, envelope.payload)
    require(
        evaluation.recommendation in ("APPROVE", "REVIEW", "BLOCK", "REJECT"),
        "recommendation must be APPROVE, REVIEW, BLOCK or REJECT",
    )
    _require_proposal(state, evaluation.proposal_id)
    if math.isnan(evaluation.confidence):
        # The real runtime accepts it, saves it as JSON null, and can never read that state back.
        return replace(state, spoiled=True)
    require(0 <= evaluation.confidence <= 1, "confidence must be from 0 to 1")
    if evaluation.recommendation == "REVIEW":
        return state
    return replace(state, best_confidence=max(evaluation.confidence, state.best_confidence or 0.0))


def _object(state: Deliberation, envelope: Envelope) -> Deliberation:
    objection = decode(ObjectionPayload, envelope.payload)
    require(
        objection.severity in ("low", "medium", "high", "critical"), "severity must be low, medium, high or critical"
    )
    _require_proposal(state, objection.proposal_id)
    if objection.severity != "critical":
        return state
    return replace(
        state,
        critical_objections=state.critical_objections + 1,
        critical_objectors=state.critical_objectors | {envelope.sender},
    )


def _vote(state: Deliberation, envelope: Envelope) -> Deliberation:
    vote = decode(VotePayload, envelope.payload)
    require(vote.vote in ("APPROVE", "REJECT", "ABSTAIN"), "vote must be APPROVE, REJECT or ABSTAIN")
    _require_proposal(state, vote.proposal_id)
    ballot = (vote.proposal_id, envelope.sender)
    require(ballot not in state.votes, "the sender has already voted on this Proposal")
    return replace(state, votes={**state.votes, ballot: vote.vote})


_MOVES = {"Proposal": _propose, "Evaluation": _evaluate, "Objection": _object, "Vote": _vote}

DECISION = Mode(
    descriptor=describe(
        "macp.mode.decision.v1",
        _MOVES,
        title="Decision Mode",
        description="Participants propose, evaluate, object and vote; one Commitment ends the session.",
        determinism_class="semantic-deterministic",
        participant_model="declared",
    ),
    rules=DecisionRules,
    initial=Deliberation(),
    step=step,
    needs_participants=False,
)
