"""What a model is told about each message. The fields and their types come from the protobuf descriptors."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import FieldDescriptor
from macp_sdk import constants
from macp_sdk.proto_registry import ProtoRegistry
from pydantic import Field

_REGISTRY = ProtoRegistry()


class Usage(NamedTuple):
    required: str  # field names, separated by spaces
    description: str  # also quoted after a refusal, since the runtime seldom says which rule was broken


MESSAGES: dict[str, dict[str, Usage]] = {
    constants.MODE_DECISION: {
        "Proposal": Usage("proposal_id option", "Put an option forward under a new id, before anyone has voted."),
        "Evaluation": Usage(
            "proposal_id recommendation confidence", "Assess an existing proposal, before anyone has voted."
        ),
        "Objection": Usage(
            "proposal_id reason severity",
            "Object to an existing proposal, before anyone has voted. A critical objection may be a veto.",
        ),
        "Vote": Usage(
            "proposal_id vote",
            "Vote once on an existing proposal. The first vote ends everyone's evaluations and objections.",
        ),
    },
    constants.MODE_PROPOSAL: {
        "Proposal": Usage("proposal_id title", "Make an offer under a new id."),
        "CounterProposal": Usage(
            "proposal_id supersedes_proposal_id title", "Answer an existing offer with another, under a new id."
        ),
        "Accept": Usage("proposal_id", "Accept an offer that has not been withdrawn. Your latest acceptance counts."),
        "Reject": Usage("proposal_id", "Reject an offer that has not been withdrawn."),
        "Withdraw": Usage("proposal_id", "Withdraw an offer that you made yourself."),
    },
    constants.MODE_TASK: {
        "TaskRequest": Usage("task_id title instructions", "As the initiator, request the session's one task."),
        "TaskAccept": Usage("task_id", "Take the requested task, if it is open to you and nobody has taken it."),
        "TaskReject": Usage("task_id", "Turn down the requested task, before you have taken it."),
        "TaskUpdate": Usage("task_id status", "Report how far you are with the task that you have taken."),
        "TaskComplete": Usage("task_id summary", "Deliver the result of the task that you have taken."),
        "TaskFail": Usage("task_id reason", "Give up the task that you have taken."),
    },
    constants.MODE_HANDOFF: {
        "HandoffOffer": Usage(
            "handoff_id target_participant scope",
            "As the initiator, offer your responsibility to another participant, while no offer is open or accepted.",
        ),
        "HandoffContext": Usage("handoff_id context", "As the initiator, add background to an offer that you made."),
        "HandoffAccept": Usage("handoff_id", "Accept an open offer that was made to you."),
        "HandoffDecline": Usage("handoff_id", "Decline an open offer that was made to you."),
    },
    constants.MODE_QUORUM: {
        "ApprovalRequest": Usage(
            "request_id action required_approvals", "As the initiator, make the session's one request for approval."
        ),
        "Approve": Usage("request_id", "Cast your one ballot for the request, once it has been made."),
        "Reject": Usage("request_id", "Cast your one ballot against the request, once it has been made."),
        "Abstain": Usage("request_id", "Use your one ballot to abstain, once the request has been made."),
    },
    constants.MODE_MULTI_ROUND: {
        "Contribute": Usage("value", "State or revise your value. The session converges when all values are equal."),
    },
}

# Any mode has these.
COMMON = {
    "Commitment": Usage(
        "action outcome_positive reason",
        "End the session with a binding outcome. Only the initiator may, unless the policy names others, "
        "and only once the messages so far support that outcome.",
    ),
    "Signal": Usage("signal_type", "Tell observers something. It binds nobody and is not part of the session."),
    "Progress": Usage("progress total", "Tell observers how far you are. It is not part of the session."),
}

OWN_NAME = frozenset({"assignee", "accepted_by", "declined_by"})  # always the sender, so never a model's choice
_WITHHELD = OWN_NAME | {
    "commitment_id",
    "configuration_version",
    "correlation_session_id",
    "implicit",
    "mode_version",
    "policy_version",
    "progress_token",
    "supersedes",
    "target_message_id",
}

_MEANINGS = {
    "action": "What is to be done, in a word or two",
    "authority_scope": "What the outcome has authority over",
    "confidence": "How sure you are, from 0 to 1",
    "content_type": "The context's media type, such as text/plain",
    "deadline_unix_ms": "When it is due, in milliseconds since 1970",
    "outcome_positive": "True if the matter goes ahead or succeeded, false if it is declined or failed",
    "progress": "How much is done: out of `total` where there is one, else from 0 to 1",
    "reason": "Why, in one sentence",
    "requested_assignee": "The participant who should do it. Leave it out to let anyone take it",
    "required_approvals": "How many participants must approve",
    "retryable": "Whether another attempt might succeed",
    "scope": "The responsibility that is handed over",
    "signal_type": "A short label, such as heartbeat",
    "supersedes_proposal_id": "The id of the offer that this one answers",
    "target_participant": "The participant who is to take over",
    "terminal": "True to end the negotiation for good",
}
_CHOICES: dict[str, Any] = {
    "recommendation": Literal["APPROVE", "REVIEW", "BLOCK", "REJECT"],
    "severity": Literal["low", "medium", "high", "critical"],
    "vote": Literal["APPROVE", "REJECT", "ABSTAIN"],
}
_BOUNDS: dict[str, dict[str, Any]] = {
    "confidence": {"ge": 0, "le": 1},
    "deadline_unix_ms": {"ge": 0, "lt": 2**63},
    "required_approvals": {"ge": 1, "lt": 2**32},
}
_TYPES: dict[int, Any] = {
    FieldDescriptor.TYPE_BOOL: bool,
    FieldDescriptor.TYPE_BYTES: str | dict[str, Any],  # text or a JSON object, since no model writes base64 well
    FieldDescriptor.TYPE_DOUBLE: float,
    FieldDescriptor.TYPE_INT64: int,
    FieldDescriptor.TYPE_STRING: str,
    FieldDescriptor.TYPE_UINT32: int,
}


def descriptor_of(mode: str, message_type: str) -> Any:
    """None for a message type that the SDK does not know."""
    name = _REGISTRY.get_known_type_name(mode, message_type)
    return descriptor_pool.Default().FindMessageTypeByName(name) if name else None


def arguments_of(mode: str, message_type: str, usage: Usage) -> Mapping[str, Any]:
    """The fields that a model fills in, as pydantic's `create_model` takes them."""
    fields = descriptor_of(mode, message_type).fields
    return {f.name: _argument(f, f.name in usage.required.split()) for f in fields if f.name not in _WITHHELD}


def _argument(field: Any, required: bool) -> tuple[Any, Any]:
    kind = list[str] if field.is_repeated else _CHOICES.get(field.name, _TYPES[field.type])
    default = "" if field.type == FieldDescriptor.TYPE_BYTES else field.default_value
    meaning = _MEANINGS.get(field.name)
    return kind, Field(... if required else default, description=meaning, **_BOUNDS.get(field.name, {}))
