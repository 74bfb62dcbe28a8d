"""The one error that services raise, and the body that callers receive for it."""

import difflib
from collections.abc import Iterable
from enum import StrEnum
from itertools import takewhile

from moot_shared.contracts.wire import JsonObject, Sparse


class Code(StrEnum):
    """A stable error code, with the HTTP status that it is answered with."""

    status: int

    def __new__(cls, value: str, status: int) -> "Code":
        member = str.__new__(cls, value)
        member._value_ = value
        member.status = status
        return member

    BAD_REQUEST = "BAD_REQUEST", 400
    INVALID_SCENARIO_REF = "INVALID_SCENARIO_REF", 400
    VALIDATION_ERROR = "VALIDATION_ERROR", 400
    COMPILATION_ERROR = "COMPILATION_ERROR", 400
    UNAUTHORIZED = "UNAUTHORIZED", 401
    FORBIDDEN = "FORBIDDEN", 403
    NOT_FOUND = "NOT_FOUND", 404
    PACK_NOT_FOUND = "PACK_NOT_FOUND", 404
    SCENARIO_NOT_FOUND = "SCENARIO_NOT_FOUND", 404
    VERSION_NOT_FOUND = "VERSION_NOT_FOUND", 404
    TEMPLATE_NOT_FOUND = "TEMPLATE_NOT_FOUND", 404
    AGENT_NOT_FOUND = "AGENT_NOT_FOUND", 404
    POLICY_NOT_FOUND = "POLICY_NOT_FOUND", 404
    RUN_NOT_FOUND = "RUN_NOT_FOUND", 404
    METHOD_NOT_ALLOWED = "METHOD_NOT_ALLOWED", 405
    IDEMPOTENCY_CONFLICT = "IDEMPOTENCY_CONFLICT", 409
    RUN_CANCELLED = "RUN_CANCELLED", 409
    RUN_CONFLICT = "RUN_CONFLICT", 409
    RUN_ENDED = "RUN_ENDED", 409
    PAYLOAD_TOO_LARGE = "PAYLOAD_TOO_LARGE", 413
    UNSUPPORTED_MEDIA_TYPE = "UNSUPPORTED_MEDIA_TYPE", 415
    INVALID_PACK_DATA = "INVALID_PACK_DATA", 422
    QUEUE_FULL = "QUEUE_FULL", 429
    INVALID_CONFIG = "INVALID_CONFIG", 500
    INTERNAL_ERROR = "INTERNAL_ERROR", 500
    AUTH_MINT_FAILED = "AUTH_MINT_FAILED", 502
    POLICY_REGISTRATION_FAILED = "POLICY_REGISTRATION_FAILED", 502
    AGENT_ATTACH_FAILED = "AGENT_ATTACH_FAILED", 502
    AGENT_FAILED = "AGENT_FAILED", 502
    MODEL_FAILED = "MODEL_FAILED", 502
    RUNTIME_UNAVAILABLE = "RUNTIME_UNAVAILABLE", 502
    SERVICE_UNAVAILABLE = "SERVICE_UNAVAILABLE", 503
    HOST_LOST = "HOST_LOST", 503
    RUN_TIMED_OUT = "RUN_TIMED_OUT", 504


class ErrorBody(Sparse, frozen=True):
    status_code: int
    error_code: Code
    message: str
    metadata: JsonObject | None = None


class MootError(Exception):
    """A failure that a user can act on: the message says where, why and what to do."""

    def __init__(self, code: Code, message: str, metadata: JsonObject | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.metadata = metadata

    @classmethod
    def from_body(cls, body: ErrorBody) -> "MootError":
        return cls(body.error_code, body.message, body.metadata)

    @property
    def body(self) -> ErrorBody:
        return ErrorBody(self.code.status, self.code, self.message, self.metadata)


def closest(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one is most likely a slip for."""
    return next(iter(difflib.get_close_matches(name[:100], list(known), n=1, cutoff=0.7)), None)


def slip_for(name: str, known: Iterable[str]) -> str | None:
    """The known name that is one keystroke away. For where other names are allowed, so `closest` would be too eager."""
    typed = _letters(name[:100])
    return next((each for each in sorted(known) if _is_slip(typed, _letters(each))), None)


def _is_slip(typed: str, meant: str) -> bool:
    if typed == meant or len(meant) < 6:  # `rate` is no slip for `date`
        return typed == meant
    head = _shared_start(typed, meant)
    tail = _shared_start(typed[head:][::-1], meant[head:][::-1])
    wrong, right = typed[head : len(typed) - tail], meant[head : len(meant) - tail]
    one_key = max(len(wrong), len(right)) == 1 or (len(wrong) == 2 and wrong == right[::-1])
    return one_key and not (wrong + right).isdigit()  # nor is `address2` for `address1`


def _shared_start(one: str, other: str) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A clause to end a message with, or nothing where no name is close."""
    return f"; did you mean '{match}'?" if (match := closest(name, known)) else ""
