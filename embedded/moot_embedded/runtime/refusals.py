"""How the runtime says no. The code is the protocol's; the message is ours, and names the cause."""

from enum import StrEnum
from typing import Any

import msgspec
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet


class Code(StrEnum):
    UNAUTHENTICATED = "UNAUTHENTICATED"
    FORBIDDEN = "FORBIDDEN"
    SESSION_NOT_FOUND = "SESSION_NOT_FOUND"
    SESSION_NOT_OPEN = "SESSION_NOT_OPEN"
    SESSION_ALREADY_EXISTS = "SESSION_ALREADY_EXISTS"
    INVALID_ENVELOPE = "INVALID_ENVELOPE"
    UNSUPPORTED_PROTOCOL_VERSION = "UNSUPPORTED_PROTOCOL_VERSION"
    MODE_NOT_SUPPORTED = "MODE_NOT_SUPPORTED"
    PAYLOAD_TOO_LARGE = "PAYLOAD_TOO_LARGE"
    RATE_LIMITED = "RATE_LIMITED"
    INVALID_SESSION_ID = "INVALID_SESSION_ID"
    UNKNOWN_POLICY_VERSION = "UNKNOWN_POLICY_VERSION"
    POLICY_DENIED = "POLICY_DENIED"
    INVALID_POLICY_DEFINITION = "INVALID_POLICY_DEFINITION"
    REGISTRY_READ_ONLY = "REGISTRY_READ_ONLY"
    INVALID_REQUEST = "INVALID_REQUEST"
    STREAM_LAGGED = "STREAM_LAGGED"
    HISTORY_UNAVAILABLE = "HISTORY_UNAVAILABLE"
    RECEIPT_UNAVAILABLE = "RECEIPT_UNAVAILABLE"
    AGENT_NOT_FOUND = "AGENT_NOT_FOUND"


class Refusal(Exception):
    def __init__(self, code: Code, message: str, details: bytes = b"") -> None:
        super().__init__(message)
        self.code, self.details = code, details


class Denial(msgspec.Struct, frozen=True, omit_defaults=True):
    """One reason why a policy forbids a commitment."""

    code: str
    message: str
    participants: tuple[str, ...] = ()


def policy_denied(denials: list[Denial]) -> Refusal:
    reasons = [denial.message for denial in denials]
    details = msgspec.json.encode({"denials": denials, "reasons": reasons})
    return Refusal(Code.POLICY_DENIED, "; ".join(reasons), details)


def require(condition: object, message: str, code: Code = Code.INVALID_ENVELOPE) -> None:
    if not condition:
        raise Refusal(code, message)


def require_text(message: Any, *fields: str) -> None:
    for field in fields:
        require(getattr(message, field).strip(), f"{field} must not be blank")


def decode(payload_type: Any, payload: bytes) -> Any:
    try:
        message = payload_type.FromString(payload)
    except DecodeError as error:
        raise Refusal(Code.INVALID_ENVELOPE, f"the payload is not a {payload_type.__name__}") from error
    # Python sets aside a known field that has the wrong wire type. The real runtime refuses it.
    declared, unknown = payload_type.DESCRIPTOR.fields_by_number, UnknownFieldSet(message)
    mistyped = any(unknown[index].field_number in declared for index in range(len(unknown)))
    require(not mistyped, f"the payload is not a {payload_type.__name__}")
    return message
