"""What the kernel gives a mode and asks of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from macp.v1.core_pb2 import CommitmentPayload, ModeDescriptor
from macp.v1.envelope_pb2 import Envelope

from moot_embedded.runtime.refusals import Code, decode, require, require_text
from moot_embedded.runtime.rules import Rules

State = TypeVar("State")
ModeRules = TypeVar("ModeRules", bound=Rules)


@dataclass(frozen=True, slots=True)
class Terms(Generic[ModeRules]):
    """What SessionStart binds for the life of a session."""

    initiator: str
    participants: tuple[str, ...]
    mode_version: str
    configuration_version: str
    policy_version: str
    schema_version: int
    rules: ModeRules

    def includes(self, sender: str) -> bool:
        return sender == self.initiator or sender in self.participants

    def may_commit(self, sender: str) -> bool:
        match self.rules.commitment.authority:
            case "any_participant":
                return self.includes(sender)
            case "designated_role":
                return sender in self.rules.commitment.designated_roles
            case "initiator_only":
                return sender == self.initiator


@dataclass(frozen=True, slots=True)
class Mode(Generic[State, ModeRules]):
    """`step` gives the next state or raises a Refusal, and changes nothing.

    An accepted message of one of the descriptor's terminal types resolves the session.
    """

    descriptor: ModeDescriptor
    rules: type[ModeRules]
    initial: State
    step: Callable[[State, Terms[ModeRules], Envelope], State]
    needs_participants: bool = True


def read_commitment(terms: Terms[Any], envelope: Envelope) -> CommitmentPayload:
    """A Commitment's payload, once it has passed the checks that every mode makes."""
    require(terms.may_commit(envelope.sender), "the policy gives the sender no authority to commit", Code.FORBIDDEN)
    commitment = decode(CommitmentPayload, envelope.payload)
    require_text(commitment, "commitment_id", "action", "authority_scope", "reason")
    require(commitment.mode_version == terms.mode_version, "mode_version is not the session's")
    require(
        commitment.configuration_version == terms.configuration_version, "configuration_version is not the session's"
    )
    require(commitment.policy_version in ("", terms.policy_version), "policy_version is not the session's")
    if commitment.HasField("supersedes"):
        require(
            commitment.supersedes.session_id.strip()
            and re.fullmatch("sha256:[0-9a-f]{64}", commitment.supersedes.commitment_hash),
            "supersedes needs a session_id and a commitment_hash of 'sha256:' and 64 lower-case hex digits",
        )
    contrary = (
        ("rejected", "failed", "declined")
        if commitment.outcome_positive
        else ("selected", "accepted", "completed", "approved")
    )
    require(not commitment.action.endswith(contrary), "outcome_positive contradicts the last word of the action")
    return commitment
