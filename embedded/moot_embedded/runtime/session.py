"""One session: what starts it, what it accepts, and its clock. Time is always passed in."""

import re
from enum import IntEnum
from typing import Any

import msgspec
from macp.v1.core_pb2 import ParticipantActivity, SessionMetadata, SessionStartPayload
from macp.v1.envelope_pb2 import Envelope

from moot_embedded.runtime.modes.contract import Mode, Terms, Timeout
from moot_embedded.runtime.policies import ANY_MODE, Policy
from moot_embedded.runtime.refusals import Code, Refusal, decode, require, require_text

MAX_TTL_MS = 24 * 3_600_000
DEFAULT_MAX_SUSPEND_MS = 7 * MAX_TTL_MS
MAX_SUSPENSIONS = 1024
MAX_PARTICIPANTS = 1000
LAST_INSTANT_MS = 2**63 - 1

_ANY_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_RANDOM_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-[47][0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
_BASE64URL = re.compile(r"[A-Za-z0-9_-]{22,128}")


class Status(IntEnum):
    """The values of the protocol's SessionState."""

    OPEN = 1
    RESOLVED = 2
    EXPIRED = 3
    SUSPENDED = 4
    CANCELLED = 5

    @property
    def ended(self) -> bool:
        return self not in (Status.OPEN, Status.SUSPENDED)


def check_session_id(session_id: str) -> None:
    form = _RANDOM_UUID if _ANY_UUID.fullmatch(session_id) else _BASE64URL
    require(
        form.fullmatch(session_id),
        "a session id is a lower-case UUID of version 4 or 7, or 22 to 128 base64url characters",
        Code.INVALID_SESSION_ID,
    )


def read_start(mode: Mode[Any, Any], envelope: Envelope) -> SessionStartPayload:
    start = decode(SessionStartPayload, envelope.payload)
    require(1 <= start.ttl_ms <= MAX_TTL_MS, f"ttl_ms must be from 1 to {MAX_TTL_MS} (24 hours)")
    if not mode.strict_start:
        start.mode_version = start.mode_version or mode.descriptor.mode_version
        start.max_suspend_ms = max(start.max_suspend_ms, 0)
    require(start.mode_version == mode.descriptor.mode_version, f"mode_version must be {mode.descriptor.mode_version}")
    if mode.strict_start:
        _check_strictly(mode, start)
    return start


def _check_strictly(mode: Mode[Any, Any], start: SessionStartPayload) -> None:
    require_text(start, "mode_version", "configuration_version")
    require(start.participants or not mode.needs_participants, "this mode needs participants")
    require(len(start.participants) <= MAX_PARTICIPANTS, f"a session has at most {MAX_PARTICIPANTS} participants")
    names = {name.strip() for name in start.participants} - {""}
    require(len(names) == len(start.participants), "participants must be distinct and not blank")
    require(start.max_suspend_ms >= 0, "max_suspend_ms must not be negative")


class Session:
    def __init__(
        self, mode: Mode[Any, Any], policy: Policy, envelope: Envelope, start: SessionStartPayload, now_ms: int
    ) -> None:
        require(
            policy.mode in (ANY_MODE, envelope.mode), "the policy is for another mode", Code.INVALID_POLICY_DEFINITION
        )
        self.id: str = envelope.session_id
        self.mode = mode
        self.terms = Terms(
            initiator=envelope.sender,
            participants=tuple(start.participants),
            mode_version=start.mode_version,
            configuration_version=start.configuration_version,
            policy_version=policy.policy_id,
            schema_version=policy.schema_version,
            rules=msgspec.convert(policy.rules, mode.rules),
        )
        mode.check_start(self.terms, envelope)
        self.status = Status.OPEN
        self.started_at_ms = now_ms
        # The time to live runs from the initiator's clock, not from ours.
        born_ms = envelope.timestamp_unix_ms if envelope.timestamp_unix_ms > 0 else now_ms
        self._expires_at_ms: int = min(born_ms + start.ttl_ms, LAST_INSTANT_MS)
        self._suspend_allowance_ms: int = start.max_suspend_ms or DEFAULT_MAX_SUSPEND_MS
        self._suspended_at_ms = 0
        self._suspensions = 0
        self._context_id = start.context_id
        self._extension_keys = tuple(start.extensions)
        self._state = mode.initial
        self._timeout: Timeout | None = None
        self._timeout_at_ms = 0
        self._activity: dict[str, tuple[int, int]] = {}
        self.message_ids: set[str] = set()
        self._history: list[bytes] = []
        self._compacted = 0
        self.resolution = b""
        self.receipt = ""
        self._record(envelope, now_ms)

    def accept(self, envelope: Envelope, now_ms: int) -> None:
        self.require_status(Status.OPEN)
        self._step(envelope, now_ms)
        count, _ = self._activity.get(envelope.sender, (0, 0))
        self._activity[envelope.sender] = (count + 1, now_ms)
        if envelope.message_type in self.mode.descriptor.terminal_message_types:
            self.status, self.resolution = Status.RESOLVED, self.mode.resolution(self._state, envelope)

    def time_out(self, now_ms: int) -> Envelope | None:
        """Accepts and returns the message that the mode's timeout makes due, dated when it fell due."""
        if self.status is not Status.OPEN or not self._timeout or now_ms < self._timeout_at_ms:
            return None
        envelope = Envelope(
            macp_version="1.0",
            mode=self.mode.descriptor.mode,
            message_type=self._timeout.message_type,
            message_id=self._timeout.message_id,
            session_id=self.id,
            sender=self._timeout.sender,
            timestamp_unix_ms=self._timeout_at_ms,
            payload=self._timeout.payload,
        )
        self._step(envelope, self._timeout_at_ms)
        return envelope

    def _step(self, envelope: Envelope, now_ms: int) -> None:
        self._state = self.mode.step(self._state, self.terms, envelope)
        self._record(envelope, now_ms)
        timeout = self.mode.timeout(self._state, self.terms)
        if timeout and timeout != self._timeout:
            self._timeout_at_ms = now_ms + timeout.after_ms
        self._timeout = timeout

    def _record(self, envelope: Envelope, now_ms: int) -> None:
        self.message_ids.add(envelope.message_id)
        stamp = b"" if envelope.timestamp_unix_ms else Envelope(timestamp_unix_ms=now_ms).SerializeToString()
        # Bytes take a fraction of a parsed message's memory, and joined protobuf messages merge.
        self._history.append(envelope.SerializeToString() + stamp)

    def history_after(self, sequence: int) -> list[Envelope]:
        if sequence < self._compacted:
            raise Refusal(
                Code.HISTORY_UNAVAILABLE,
                "the session has ended and its history was compacted; MACP_COMPACT_TERMINAL_LOGS=0 keeps it",
                msgspec.json.encode({"lowest_available_sequence": self._compacted}),
            )
        return [Envelope.FromString(entry) for entry in self._history[sequence - self._compacted :]]

    def compact(self) -> None:
        self._compacted += len(self._history)
        self._history.clear()

    def require_status(self, status: Status) -> None:
        if self.status is not status:
            raise Refusal(Code.SESSION_NOT_OPEN, f"the session is {self.status.name.lower()}")

    def is_overdue(self, now_ms: int) -> bool:
        if self.status is Status.SUSPENDED:
            return now_ms - self._suspended_at_ms > self._suspend_allowance_ms
        return self.status is Status.OPEN and now_ms > self._expires_at_ms

    def suspend(self, now_ms: int) -> None:
        self.require_status(Status.OPEN)
        self.status, self._suspended_at_ms = Status.SUSPENDED, now_ms
        self._suspensions += 1

    def resume(self, now_ms: int) -> None:
        """Gives back the time spent suspended, or expires a session that was suspended too often."""
        self.require_status(Status.SUSPENDED)
        if self._suspensions > MAX_SUSPENSIONS:
            self.status = Status.EXPIRED
            return
        paused_ms = max(now_ms - self._suspended_at_ms, 0)
        self._suspend_allowance_ms -= paused_ms
        if self._timeout_at_ms > self._suspended_at_ms:
            self._timeout_at_ms += paused_ms
        self._expires_at_ms = min(self._expires_at_ms + paused_ms, LAST_INSTANT_MS)
        self.status = Status.OPEN

    def metadata(self) -> SessionMetadata:
        return SessionMetadata(
            session_id=self.id,
            mode=self.mode.descriptor.mode,
            state=self.status,
            started_at_unix_ms=self.started_at_ms,
            expires_at_unix_ms=self._expires_at_ms,
            mode_version=self.terms.mode_version,
            configuration_version=self.terms.configuration_version,
            policy_version=self.terms.policy_version,
            participants=self.terms.participants,
            participant_activity=[
                ParticipantActivity(participant_id=sender, message_count=count, last_message_at_unix_ms=at_ms)
                for sender, (count, at_ms) in self._activity.items()
            ],
            initiator=self.terms.initiator,
            context_id=self._context_id,
            extension_keys=self._extension_keys,
        )
