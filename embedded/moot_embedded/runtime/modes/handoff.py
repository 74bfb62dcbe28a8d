"""Handoff mode: the owner offers a responsibility to one participant at a time, until one accepts."""

from collections.abc import Mapping
from typing import Any

from macp.modes.handoff.v1 import handoff_pb2 as pb
from macp.v1.envelope_pb2 import Envelope
from msgspec import Struct
from msgspec.structs import replace

from moot_embedded.runtime.modes.contract import (
    Mode,
    Terms,
    Timeout,
    describe,
    find_move,
    read_commitment,
    require_own_name,
)
from moot_embedded.runtime.refusals import Code, Refusal, decode, require
from moot_embedded.runtime.rules import Rules, check_unsigned

IMPLICIT_PREFIX = "implicit-accept:"


class Acceptance(Struct, frozen=True):
    implicit_accept_timeout_ms: int = 0  # 0 waits for ever.

    def __post_init__(self) -> None:
        check_unsigned("implicit_accept_timeout_ms", self.implicit_accept_timeout_ms)


class HandoffRules(Rules, frozen=True):
    acceptance: Acceptance = Acceptance()


class Transfer(Struct, frozen=True):
    targets: Mapping[str, str] = {}  # By handoff id.
    pending: str | None = None
    accepted: bool = False


def _require_client_id(envelope: Envelope) -> None:
    require(not envelope.message_id.startswith(IMPLICIT_PREFIX), f"a message_id of '{IMPLICIT_PREFIX}' is reserved")


def check_start(terms: Terms[HandoffRules], envelope: Envelope) -> None:
    require(
        terms.initiator in terms.participants and len(terms.participants) > 1,
        "Handoff mode needs the initiator and at least one other among its participants",
    )
    _require_client_id(envelope)


def screen(terms: Terms[HandoffRules], envelope: Envelope) -> None:
    terms.authorize(envelope, opening="HandoffOffer")
    _require_client_id(envelope)
    if envelope.message_type == "HandoffAccept" and _claims_implicit(envelope.payload):
        raise Refusal(Code.INVALID_ENVELOPE, "only the runtime may send an implicit accept")


def _claims_implicit(payload: bytes) -> bool:
    try:
        return bool(decode(pb.HandoffAcceptPayload, payload).implicit)
    except Refusal:  # `step` refuses it, but only after an implicit accept that is due has been recorded.
        return False


def timeout(state: Transfer, terms: Terms[HandoffRules]) -> Timeout | None:
    after_ms = terms.rules.acceptance.implicit_accept_timeout_ms
    if state.pending is None or not after_ms:
        return None
    target = state.targets[state.pending]
    accept = pb.HandoffAcceptPayload(
        handoff_id=state.pending, accepted_by=target, reason="implicit accept (timeout)", implicit=True
    )
    return Timeout(after_ms, IMPLICIT_PREFIX + state.pending, "HandoffAccept", target, accept.SerializeToString())


def step(state: Transfer, terms: Terms[HandoffRules], envelope: Envelope) -> Transfer:
    terms.authorize(envelope, opening="HandoffOffer")
    if envelope.message_type != "Commitment":
        return find_move(_MOVES, envelope)(state, terms, envelope)
    # Any answer to any offer allows a commitment of either sign, as on the real runtime.
    read_commitment(terms, envelope)
    require(state.targets.keys() - {state.pending}, "a Commitment needs an offer that was accepted or declined")
    return state


def _offer(state: Transfer, terms: Terms[HandoffRules], envelope: Envelope) -> Transfer:
    offer = decode(pb.HandoffOfferPayload, envelope.payload)
    target = offer.target_participant
    require(offer.handoff_id, "handoff_id must not be empty")
    require(offer.handoff_id not in state.targets, "handoff_id is already taken")
    require(target in terms.participants and target != envelope.sender, "the target must be another participant")
    require(state.pending is None, "the last offer has not been answered")
    require(not state.accepted, "an offer has already been accepted")
    require(target not in state.targets.values(), "the target has already declined")
    return Transfer({**state.targets, offer.handoff_id: target}, pending=offer.handoff_id)


def _read(state: Transfer, payload_type: Any, envelope: Envelope) -> Any:
    payload = decode(payload_type, envelope.payload)
    require(payload.handoff_id in state.targets, "handoff_id names no HandoffOffer of this session")
    return payload


def _add_context(state: Transfer, terms: Terms[HandoffRules], envelope: Envelope) -> Transfer:
    _read(state, pb.HandoffContextPayload, envelope)
    terms.require_initiator(envelope)
    return state


def _answer(state: Transfer, terms: Terms[HandoffRules], envelope: Envelope) -> Transfer:
    accepted = envelope.message_type == "HandoffAccept"
    answer = _read(state, pb.HandoffAcceptPayload if accepted else pb.HandoffDeclinePayload, envelope)
    require(state.targets[answer.handoff_id] == envelope.sender, "only the offer's target may answer", Code.FORBIDDEN)
    require_own_name(answer, "accepted_by" if accepted else "declined_by", envelope)
    require(answer.handoff_id == state.pending, "the offer has already been answered, or accepted by its timeout")
    return replace(state, pending=None, accepted=accepted)


_MOVES = {"HandoffOffer": _offer, "HandoffContext": _add_context, "HandoffAccept": _answer, "HandoffDecline": _answer}

HANDOFF = Mode(
    descriptor=describe(
        "macp.mode.handoff.v1",
        _MOVES,
        title="Handoff Mode",
        description="The owner offers a responsibility, and its target answers; one Commitment ends the session.",
        determinism_class="context-frozen",
        participant_model="delegated",
    ),
    rules=HandoffRules,
    initial=Transfer(),
    step=step,
    check_start=check_start,
    screen=screen,
    timeout=timeout,
)
