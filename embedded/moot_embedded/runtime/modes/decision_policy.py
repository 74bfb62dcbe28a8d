"""Decision mode's policy rules, and whether they allow a commitment."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct

from moot_embedded.runtime.modes.contract import Terms
from moot_embedded.runtime.refusals import Denial
from moot_embedded.runtime.rules import CommitmentRules, Rules


class Quorum(Struct, frozen=True):
    type: Literal["count", "percentage"] = "count"
    value: Annotated[float, Meta(ge=0)] = 0.0


class Voting(Struct, frozen=True):
    algorithm: Literal["none", "majority", "supermajority", "unanimous", "weighted", "plurality"] = "none"
    threshold: Annotated[float, Meta(gt=0, le=1)] = 0.5
    quorum: Quorum = Quorum()
    weights: Annotated[dict[str, Annotated[float, Meta(gt=0)]], Meta(min_length=1)] = {}

    def __post_init__(self) -> None:
        if self.algorithm == "weighted" and not self.weights:
            raise ValueError("algorithm 'weighted' needs weights")
        if self.algorithm == "supermajority" and self.threshold <= 0.5:
            raise ValueError("algorithm 'supermajority' needs a threshold above 0.5")
        if self.algorithm == "majority" and self.threshold < 0.5:
            raise ValueError("algorithm 'majority' needs a threshold of 0.5 or more")


class ObjectionHandling(Struct, frozen=True):
    critical_severity_vetoes: bool = False
    veto_threshold: Annotated[int, Meta(ge=1, lt=2**32)] = 1
    critical_objection_action: Literal["deny", "finalize_decline", "hold"] = "deny"


class EvaluationRules(Struct, frozen=True):
    required_before_voting: bool = False
    minimum_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.0


class DecisionCommitmentRules(CommitmentRules, frozen=True):
    require_vote_quorum: bool = False
    allow_decline_over_approval: bool = False


class DecisionRules(Rules, frozen=True):
    commitment: DecisionCommitmentRules = DecisionCommitmentRules()
    voting: Voting = Voting()
    objection_handling: ObjectionHandling = ObjectionHandling()
    evaluation: EvaluationRules = EvaluationRules()


class Deliberation(Struct, frozen=True):
    """As much of a Decision session as its next move and its policy depend on."""

    proposals: frozenset[str] = frozenset()
    best_confidence: float | None = None  # Of the evaluations other than REVIEW.
    critical_objections: int = 0
    critical_objectors: frozenset[str] = frozenset()
    votes: Mapping[tuple[str, str], str] = {}  # By proposal and voter.
    spoiled: bool = False


def denials(state: Deliberation, terms: Terms[DecisionRules], positive: bool) -> list[Denial]:
    """Every reason to refuse a commitment of this sign, in the real runtime's order."""
    objections = terms.rules.objection_handling
    vetoed = objections.critical_severity_vetoes and state.critical_objections >= objections.veto_threshold
    if vetoed and not positive and objections.critical_objection_action == "finalize_decline":
        return []
    found = list(_evaluation_denials(state, terms.rules.evaluation))
    if vetoed:
        found.append(
            Denial(
                "veto_hold" if objections.critical_objection_action == "hold" else "veto",
                f"vetoed by {state.critical_objections} critical objection(s); "
                f"the veto threshold is {objections.veto_threshold}",
                tuple(sorted(state.critical_objectors)),
            )
        )
    if terms.rules.commitment.require_vote_quorum:
        found += _quorum_denials(state, terms)
    if terms.rules.voting.algorithm != "none":
        found += _vote_denials(state, terms, positive)
    return found


def _evaluation_denials(state: Deliberation, rules: EvaluationRules) -> Iterator[Denial]:
    if not rules.required_before_voting:
        return
    if (state.best_confidence or 0.0) < rules.minimum_confidence:
        yield Denial(
            "confidence_below_minimum",
            f"no evaluation other than REVIEW has a confidence of {rules.minimum_confidence:g} or more",
        )
    elif state.best_confidence is None:
        yield Denial("evaluation_required", "the policy requires an evaluation other than REVIEW")


def _quorum_denials(state: Deliberation, terms: Terms[DecisionRules]) -> Iterator[Denial]:
    quorum = terms.rules.voting.quorum
    voters, participants = len({voter for _, voter in state.votes}), len(terms.participants)
    turnout = voters / (participants or 1) * 100 if quorum.type == "percentage" else voters
    if turnout < quorum.value:
        unit = "%" if quorum.type == "percentage" else ""
        yield Denial("quorum_not_met", f"{voters} of {participants} voted; the quorum is {quorum.value:g}{unit}")


def _vote_denials(state: Deliberation, terms: Terms[DecisionRules], positive: bool) -> Iterator[Denial]:
    voting, commitment = terms.rules.voting, terms.rules.commitment
    approve = reject = decisive = 0.0
    # Summed in the real runtime's order, so that rounding at the threshold falls the same way.
    for (_, voter), vote in sorted(state.votes.items()):
        if vote != "ABSTAIN":
            weight = voting.weights.get(voter, 0.0) if voting.algorithm == "weighted" else 1.0
            decisive += weight
            approve += weight * (vote == "APPROVE")
            reject += weight * (vote == "REJECT")

    if not decisive:
        passed = False
    elif voting.algorithm == "unanimous":
        approvers = {voter for (_, voter), vote in state.votes.items() if vote == "APPROVE"}
        passed = not reject and approvers.issuperset(terms.participants)
    elif voting.algorithm == "plurality":
        passed = approve > reject
    else:
        passed = approve / decisive >= voting.threshold

    tally = f"{approve:g} for, {reject:g} against, {len(terms.participants)} participants"
    if not positive:
        if passed and not commitment.allow_decline_over_approval:
            yield Denial("decline_over_approval", f"the {voting.algorithm} vote passed ({tally}), so it bars a decline")
        elif not reject:
            yield Denial("decline_not_backed", "a decline needs a REJECT vote that counts")
    elif not decisive:
        if terms.schema_version >= 3 or commitment.require_vote_quorum:
            yield Denial("no_votes", "no APPROVE or REJECT vote that counts was cast")
    elif not passed:
        yield Denial("threshold_not_met", f"the {voting.algorithm} vote failed ({tally})")
