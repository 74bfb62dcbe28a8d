"""The rules that a policy may hold in each mode, with the runtime's own bounds and defaults."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Positive = Annotated[float, Meta(gt=0)]


class Commitment(Struct, frozen=True):
    """Who may commit. Despite its name, `designated_roles` holds participant ids."""

    authority: Literal["initiator_only", "any_participant", "designated_role"] = "initiator_only"
    designated_roles: list[str] = []


class DecisionCommitment(Commitment, frozen=True):
    """Who may commit, and when. Despite its name, `designated_roles` holds participant ids."""

    require_vote_quorum: bool = False
    allow_decline_over_approval: bool = False


class VoteQuorum(Struct, frozen=True):
    """Counts only with `commitment.require_vote_quorum`. A percentage runs from 0 to 100."""

    type: Literal["count", "percentage"] = "count"
    value: Annotated[float, Meta(ge=0)] = 0


class Voting(Struct, frozen=True):
    algorithm: Literal["none", "majority", "supermajority", "unanimous", "weighted", "plurality"] = "none"
    threshold: Annotated[float, Meta(gt=0, le=1)] = 0.5
    quorum: VoteQuorum = VoteQuorum()
    weights: Annotated[dict[str, Positive], Meta(min_length=1)] = {}


class ObjectionHandling(Struct, frozen=True):
    """Without `critical_objection_action: finalize_decline`, a veto forbids declining too."""

    critical_severity_vetoes: bool = False
    veto_threshold: Annotated[int, Meta(ge=1, le=2**32 - 1)] = 1
    critical_objection_action: Literal["deny", "finalize_decline", "hold"] = "deny"


class Evaluation(Struct, frozen=True):
    required_before_voting: bool = False
    minimum_confidence: Annotated[float, Meta(ge=0, le=1)] = 0


class DecisionRules(Struct, frozen=True):
    voting: Voting = field(default_factory=Voting)
    objection_handling: ObjectionHandling = ObjectionHandling()
    evaluation: Evaluation = Evaluation()
    commitment: DecisionCommitment = field(default_factory=DecisionCommitment)


class CommonRules(Struct, frozen=True):
    commitment: Commitment = field(default_factory=Commitment)


class ProposalAcceptance(Struct, frozen=True):
    criterion: Literal["all_parties", "counterparty", "initiator"] = "all_parties"


class CounterProposal(Struct, frozen=True):
    max_rounds: Count = 0


class Rejection(Struct, frozen=True):
    terminal_on_any_reject: bool = False


class ProposalRules(CommonRules, frozen=True):
    acceptance: ProposalAcceptance = ProposalAcceptance()
    counter_proposal: CounterProposal = CounterProposal()
    rejection: Rejection = Rejection()


class Assignment(Struct, frozen=True):
    allow_reassignment_on_reject: bool = False


class Completion(Struct, frozen=True):
    require_output: bool = False


class TaskRules(CommonRules, frozen=True):
    assignment: Assignment = Assignment()
    completion: Completion = Completion()


class HandoffAcceptance(Struct, frozen=True):
    implicit_accept_timeout_ms: Count = 0


class HandoffRules(CommonRules, frozen=True):
    acceptance: HandoffAcceptance = HandoffAcceptance()


class Threshold(Struct, frozen=True):
    """`value` is a whole number. Left out, the request's `required_approvals` counts."""

    type: Literal["n_of_m", "percentage", "count"] = "n_of_m"
    value: Positive = 0


class Abstention(Struct, frozen=True):
    counts_toward_quorum: bool = False
    interpretation: Literal["neutral", "implicit_reject", "ignored"] = "neutral"


class QuorumRules(CommonRules, frozen=True):
    threshold: Threshold = Threshold()
    abstention: Abstention = Abstention()
