"""What the kernel gives a mode and asks of it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from macp.v1.core_pb2 import CommitmentPayload, ModeDescriptor
from macp.v1.envelope_pb2 import Envelope

from moot_embedded.runtime.refusals import Code, decode, require, require_text
from moot_embedded.runtime.rules import Rules

State = TypeVar("State")
Move = TypeVar("Move")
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

    def require_participant(self, sender: str) -> None:
        require(sender in self.participants, "the sender is not a listed participant", Code.FORBIDDEN)

    def require_initiator(self, envelope: Envelope) -> None:
        require(
            envelope.sender == self.initiator, f"only the initiator may send a {envelope.message_type}", Code.FORBIDDEN
        )

    def require_authority(self, sender: str) -> None:
        require(self.may_commit(sender), "the policy gives the sender no authority to commit", Code.FORBIDDEN)

    def authorize(self, envelope: Envelope, opening: str) -> None:
        """For a mode whose `opening` message is the initiator's, who need not be a listed participant."""
        if envelope.message_type == "Commitment":
            self.require_authority(envelope.sender)
        elif envelope.message_type == opening:
            self.require_initiator(envelope)
        else:
            self.require_participant(envelope.sender)


@dataclass(frozen=True, slots=True)
class Timeout:
    """What the runtime says in a participant's name, if the session stays open this long without an answer."""

    after_ms: int
    message_id: str
    message_type: str
    sender: str
    payload: bytes


@dataclass(frozen=True, slots=True)
class Mode(Generic[State, ModeRules]):
    """`step` gives the next state or raises a Refusal, and changes nothing.

    An accepted message of one of the descriptor's terminal types resolves the session.
    `step` knows no time: the session keeps the clock for the state's `timeout`, whose message then passes through
    `step` and into the history like any other. So `screen`, which is for clients' messages, has no part in a replay.
    """

    descriptor: ModeDescriptor
    rules: type[ModeRules]
    initial: State
    step: Callable[[State, Terms[ModeRules], Envelope], State]
    needs_participants: bool = True
    strict_start: bool = True  # Or else SessionStart needs only a time to live.
    check_start: Callable[[Terms[ModeRules], Envelope], None] = lambda terms, envelope: None
    screen: Callable[[Terms[ModeRules], Envelope], None] = lambda terms, envelope: None
    timeout: Callable[[State, Terms[ModeRules]], Timeout | None] = lambda state, terms: None
    resolution: Callable[[State, Envelope], bytes] = lambda state, commitment: commitment.payload


def describe(mode: str, moves: Iterable[str], **about: str) -> ModeDescriptor:
    return ModeDescriptor(
        mode=mode,
        mode_version="1.0.0",
        message_types=["SessionStart", *moves, "Commitment"],
        terminal_message_types=["Commitment"],
        schema_uris={"protobuf": "buf.build/multiagentcoordinationprotocol/macp"},
        **about,
    )


def find_move(moves: Mapping[str, Move], envelope: Envelope) -> Move:
    require(envelope.message_type in moves, f"this mode's message types are {', '.join(moves)} and Commitment")
    return moves[envelope.message_type]


def require_own_name(payload: Any, field: str, envelope: Envelope) -> None:
    require(getattr(payload, field) in ("", envelope.sender), f"{field} must be the sender, or empty")


def read_commitment(terms: Terms[Any], envelope: Envelope) -> CommitmentPayload:
    """A Commitment's payload, once it has passed the checks that every mode makes."""
    terms.require_authority(envelope.sender)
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
