"""Whether a scenario's kickoffs are messages that its mode takes, by the mode's own protobuf definitions."""

import functools
import importlib
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor

from moot_catalog.decoding import plain, shown
from moot_catalog.modes import DECISION, MODES, Mode
from moot_catalog.nodes import BROKEN, Node, Report, quoted
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import MootError, did_you_mean, slip_for
from moot_shared.placeholders import compile_template

_IN_ANY_MODE = ("Signal", "Progress", "Commitment")
_NAME_PARTICIPANTS = ("requested_assignee", "target_participant")
_BASE64 = re.compile(r"[A-Za-z0-9+/_\s-]*=*\s*")
_NOUNS = {
    FieldDescriptor.TYPE_STRING: "text",
    FieldDescriptor.TYPE_BOOL: "true or false",
    FieldDescriptor.TYPE_DOUBLE: "a number",
    FieldDescriptor.TYPE_MESSAGE: "a mapping",
}


class Cast(NamedTuple):
    """Who takes part, as far as a broken file tells."""

    seats: tuple[tuple[str, str], ...]  # each participant's id and role; none if any id is missing
    initiator: str
    # The kickoffs that only an agent on the kit would send, each with its sender's agentRef.
    later_kickoffs: tuple[tuple[Node, str], ...]


def cast_of(launch: Node) -> Cast:
    participants, kickoffs = launch.get("participants").items, launch.get("kickoffTemplate").items
    seats = tuple((each.get("id").string, each.get("role").string) for each in participants)
    if not seats or not all(name for name, _ in seats):
        return Cast((), "", ())
    first_sender = launch.get("kickoffTemplate", 0, "from").string
    initiator = launch.get("initiatorParticipantId").string or first_sender or seats[0][0]
    refs = {name: each.get("agentRef").string for (name, _), each in zip(seats, participants, strict=True)}
    senders = [kickoff.get("from").string or initiator for kickoff in kickoffs]
    later = [(kickoff.holding(None), refs.get(sender, "")) for kickoff, sender in zip(kickoffs, senders, strict=True)]
    if initiator in senders:
        del later[senders.index(initiator)]
    return Cast(seats, initiator, tuple(later))


def check_kickoffs(launch: Node, defaults: JsonObject, report: Report) -> None:
    """Placeholders are tried with the `defaults`, and pass where those do not fill them."""
    mode, kickoffs = MODES.get(launch.get("modeName").string), launch.get("kickoffTemplate").items
    if mode and kickoffs:
        cast = cast_of(launch)
        for kickoff in kickoffs:
            _check_kickoff(kickoff, mode, cast, defaults, report)


def _check_kickoff(kickoff: Node, mode: Mode, cast: Cast, defaults: JsonObject, report: Report) -> None:
    at = kickoff.get("messageType") if kickoff.get("messageType").string else kickoff.get("kind")
    name = kickoff.get("messageType").string or ("Proposal" if at.string == "proposal" else "Signal")
    if "{{" in at.string:
        return
    if name not in mode.messages and name not in _IN_ANY_MODE:
        opening = next(iter(mode.messages))
        advice = did_you_mean(name, [*mode.messages, *_IN_ANY_MODE]) or f"; it opens with messageType: {opening}"
        # In Decision mode the kit sends it as a signal, since the playground runs such a pack.
        sendable = mode is MODES[DECISION] and not slip_for(name, [*mode.messages, *_IN_ANY_MODE])
        complain = report.warn if sendable else report.flag
        complain(at, f"the {mode.word} mode has no kickoff message {quoted(name)}{advice}")
        return
    sender = kickoff.get("from")
    opens = mode.initiator_opens and name == next(iter(mode.messages))
    if opens and sender.string in dict(cast.seats) and sender.string != cast.initiator:
        report.flag(sender, f"only the initiator may send {name}; write from: {quoted(cast.initiator)}")

    payload = _payload(kickoff)
    if name == "Signal" and not payload.fields.keys() & {"signal_type", "signalType"}:
        return  # it is sent as a signal's data, which may be anything
    # Likewise, the kit and the SDKs make a Decision proposal out of any payload.
    complain = report.warn if mode is MODES[DECISION] and name == "Proposal" else report.flag
    message = _message(mode.word if name in mode.messages else "", name)
    declared = kickoff.get("payloadEnvelope", "proto", "typeName")
    if declared.string not in ("", message.DESCRIPTOR.full_name) and "{{" not in declared.string:
        complain(declared, f"{name} has another payload in this mode; write {message.DESCRIPTOR.full_name}")
    if payload.value is None or isinstance(payload.value, dict):
        _check_payload(payload, message, mode.messages.get(name, ()), cast, defaults, report, complain)
    elif isinstance(payload.value, str) and "{{" not in payload.string:
        report.flag(payload, f"the payload of {name} must be a mapping of its fields, not text")


def _payload(kickoff: Node) -> Node:
    """As the compiler chooses it."""
    envelope = kickoff.get("payloadEnvelope")
    choices = (kickoff.get("payload"), envelope.get("json"), envelope.get("proto", "value"))
    return next((choice for choice in choices if choice.value is not None), envelope.holding(None))


def _check_payload(
    payload: Node,
    message: Any,
    required: tuple[str, ...],
    cast: Cast,
    defaults: JsonObject,
    report: Report,
    complain: Callable[[Node, str], None],
) -> None:
    descriptor = message.DESCRIPTOR
    name = descriptor.name.removesuffix("Payload")
    given = set()
    for key, node in payload.fields.items():
        field = descriptor.fields_by_name.get(key) or descriptor.fields_by_camelcase_name.get(key)
        if field is None:
            known = [each.name for each in descriptor.fields]
            advice = did_you_mean(key, known) or f"; it has {', '.join(known)}"
            at = (payload.keys or {}).get(key, node)
            (report.flag if slip_for(key, known) else complain)(at, f"{name} has no field {quoted(key)}{advice}")
            continue
        if node.value not in (None, ""):
            given.add(field.name)
        if (value := _sample(node, defaults)) is None:
            continue
        if field.type == FieldDescriptor.TYPE_BYTES:
            _check_bytes(field.name, value, node, report)
        elif not _fits(message, field, value):
            noun = "a list" if field.is_repeated else _NOUNS.get(field.type, "a whole number")
            found = f"the input's {type(value).__name__} value" if "{{" in node.string else shown(node)
            advice = "; quote it, or put text around a placeholder" if noun == "text" else ""
            complain(node, f"{key} of {name} must be {noun}, not {found}{advice}")
        elif cast.seats and "{{" not in node.string:
            _check_against_cast(field.name, node, cast, report)
    for missing in (each for each in required if each not in given):
        complain(payload, f"{name} needs {missing}; add it to the kickoff's payload")


def _check_bytes(field: str, value: object, node: Node, report: Report) -> None:
    """The kit sends text and mappings as they are. Only a Decision proposal's text is base64, as the SDKs read it."""
    if isinstance(value, dict) and value.keys() == {"base64"}:
        value = value["base64"]
    elif not (field == "supporting_data" and isinstance(value, str)):
        return
    if not (isinstance(value, str) and _BASE64.fullmatch(value)):  # protobuf would drop the other characters
        report.flag(node, f"{field} must be base64 text here, not {shown(node)}; or write a mapping, as {{text: ...}}")


def _check_against_cast(field: str, node: Node, cast: Cast, report: Report) -> None:
    ids = dict(cast.seats)
    if field in _NAME_PARTICIPANTS and node.string and node.string not in ids:
        report.flag(node, f"{quoted(node.string)} is not the id of a participant{did_you_mean(node.string, ids)}")
    elif field == "required_approvals" and not 1 <= float(node.value) <= len(ids):
        report.flag(node, f"required_approvals must be from 1 to {len(ids)}, the number of participants")


def _sample(node: Node, defaults: JsonObject) -> Any:
    try:
        return None if node.value is BROKEN else compile_template(plain(node, Report()))(defaults)
    except MootError:
        return None


def _fits(message: Any, field: Any, value: object) -> bool:
    if isinstance(value, str) and field.type == FieldDescriptor.TYPE_STRING:
        return not field.is_repeated
    try:
        json_format.ParseDict({field.name: value}, message())
    except json_format.ParseError:
        return False
    return True


@functools.cache
def _message(mode: str, name: str) -> Any:
    module = f"macp.modes.{mode}.v1.{mode}_pb2" if mode else "macp.v1.core_pb2"
    return getattr(importlib.import_module(module), f"{name}Payload")
