"""Envelopes as run events."""

import base64
import contextlib
from datetime import datetime
from typing import Any

import msgspec
from google.protobuf import json_format, symbol_database
from google.protobuf.message import DecodeError
from macp.v1 import core_pb2
from macp_sdk.proto_registry import ProtoRegistry

from moot_hosting.lifecycle import UNNUMBERED
from moot_shared.contracts.run import Event
from moot_shared.contracts.wire import JsonObject

_REGISTRY = ProtoRegistry()
_EVENT_TYPES = {"Signal": "signal", "Progress": "progress"}


def event_of(envelope: Any, now: datetime) -> Event:
    kind = _EVENT_TYPES.get(envelope.message_type, "message")
    return Event(UNNUMBERED, kind, now, envelope.sender, envelope.message_type, envelope.message_id, _data(envelope))


def session_of(envelope: Any) -> str:
    """A Signal belongs to no session, and only names one."""
    if envelope.message_type == "Signal":
        with contextlib.suppress(DecodeError):
            return str(core_pb2.SignalPayload.FromString(envelope.payload).correlation_session_id)
    return str(envelope.session_id)


def _data(envelope: Any) -> JsonObject:
    """With every field present: the SDK's own decoding leaves out a false `outcome_positive`."""
    if type_name := _REGISTRY.get_known_type_name(envelope.mode, envelope.message_type):
        with contextlib.suppress(DecodeError):
            payload = symbol_database.Default().GetSymbol(type_name).FromString(envelope.payload)
            fields = json_format.MessageToDict(
                payload, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
            )
            return fields | {field.name: _readable(value) for field, value in _bytes_fields(payload)}
    return {"payload": _readable(envelope.payload)}


def _bytes_fields(payload: Any) -> list[tuple[Any, bytes]]:
    return [(field, value) for field, value in payload.ListFields() if isinstance(value, bytes)]


def _readable(content: bytes) -> object:
    """Agents put JSON or text in bytes fields, and a reader of the run wants to see it."""
    with contextlib.suppress(ValueError, RecursionError, msgspec.DecodeError):
        return msgspec.json.decode(content)
    try:
        return content.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(content).decode()}
