"""Envelopes as run events."""

import base64
from datetime import datetime
from typing import Any

from google.protobuf import json_format, symbol_database
from google.protobuf.message import DecodeError
from macp_sdk.proto_registry import ProtoRegistry

from moot_hosting.lifecycle import UNNUMBERED
from moot_shared.contracts.run import Event
from moot_shared.contracts.wire import JsonObject

_REGISTRY = ProtoRegistry()


def message_event(envelope: Any, now: datetime) -> Event:
    return Event(
        UNNUMBERED, "message", now, envelope.sender, envelope.message_type, envelope.message_id, _data(envelope)
    )


def _data(envelope: Any) -> JsonObject:
    """With every field present: the SDK's own decoding leaves out a false `outcome_positive`."""
    if type_name := _REGISTRY.get_known_type_name(envelope.mode, envelope.message_type):
        try:
            payload = symbol_database.Default().GetSymbol(type_name).FromString(envelope.payload)
            return json_format.MessageToDict(
                payload, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
            )
        except DecodeError:
            pass
    return {"base64": base64.b64encode(envelope.payload).decode()}
