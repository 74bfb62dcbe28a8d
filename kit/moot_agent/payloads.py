"""Payloads as plain data. A `bytes` field holds text, or any other value as JSON, or else `{base64: ...}`."""

import base64
from typing import Any

import msgspec
from google.protobuf import descriptor_pool
from google.protobuf.descriptor import FieldDescriptor
from macp_sdk.proto_registry import ProtoRegistry

from moot_shared.contracts.wire import JsonObject

_REGISTRY = ProtoRegistry()


def encode(mode: str, message_type: str, payload: JsonObject, type_name: str | None = None) -> bytes:
    if not (type_name := type_name or _REGISTRY.get_known_type_name(mode, message_type)):
        raise ValueError("the mode has no such message")
    binary = _bytes_fields(type_name)
    fields = {key: _packed(value) if key in binary else value for key, value in payload.items() if value is not None}
    return _REGISTRY.encode_message(type_name, fields)


def decode(mode: str, message_type: str, payload: bytes) -> JsonObject:
    fields = _REGISTRY.decode_known_payload(mode, message_type, payload) or {}
    type_name = _REGISTRY.get_known_type_name(mode, message_type)
    binary = _bytes_fields(type_name) if type_name else set()
    return {key: _unpacked(value) if key in binary else value for key, value in fields.items()}


def _bytes_fields(type_name: str) -> set[str]:
    fields = descriptor_pool.Default().FindMessageTypeByName(type_name).fields
    return {name for f in fields if f.type == FieldDescriptor.TYPE_BYTES for name in (f.name, f.camelcase_name)}


def _packed(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"base64"}:
        return value["base64"]
    return base64.b64encode(value.encode() if isinstance(value, str) else msgspec.json.encode(value)).decode()


def _unpacked(packed: str) -> Any:
    try:
        text = base64.b64decode(packed).decode()
    except UnicodeDecodeError:
        return {"base64": packed}
    try:
        return msgspec.json.decode(text, type=dict[str, Any] | list[Any])
    except msgspec.DecodeError:
        return text
