"""The checks that an envelope meets before any session sees it: shape, sender, scopes and rate."""

import time
from collections import deque

from macp.v1.envelope_pb2 import Envelope

from moot_embedded.runtime.identity import Identity
from moot_embedded.runtime.refusals import Code, Refusal, require
from moot_embedded.runtime.settings import RuntimeSettings

PROTOCOL_VERSION = "1.0"
WINDOW_SECS = 60


class RateLimit:
    """So many events per sender in any minute."""

    def __init__(self, limit: int, variable: str) -> None:
        self._limit, self._variable = limit, variable
        self._events: dict[str, deque[float]] = {}

    def count(self, sender: str) -> None:
        now = time.monotonic()
        events = self._events.setdefault(sender, deque())
        while events and now - events[0] > WINDOW_SECS:
            events.popleft()
        if len(events) >= self._limit:
            raise Refusal(Code.RATE_LIMITED, f"more than {self._limit} in a minute; wait, or raise {self._variable}")
        events.append(now)

    def forget_idle_senders(self) -> None:
        oldest = time.monotonic() - WINDOW_SECS
        self._events = {sender: events for sender, events in self._events.items() if events and events[-1] >= oldest}


class Admission:
    def __init__(self, settings: RuntimeSettings) -> None:
        self._max_payload_bytes = settings.max_payload_bytes
        self._starts = RateLimit(settings.session_starts_per_minute, "MACP_SESSION_START_LIMIT_PER_MINUTE")
        self.messages = RateLimit(settings.messages_per_minute, "MACP_MESSAGE_LIMIT_PER_MINUTE")

    def check_shape(self, envelope: Envelope) -> None:
        if envelope.macp_version != PROTOCOL_VERSION:
            raise Refusal(Code.UNSUPPORTED_PROTOCOL_VERSION, f"macp_version must be {PROTOCOL_VERSION}")
        require(envelope.message_type and envelope.message_id, "an envelope needs a message_type and a message_id")
        has_session, has_mode = bool(envelope.session_id), bool(envelope.mode.strip())
        if envelope.message_type == "Signal":
            require(not has_session and not has_mode, "a Signal has no session_id and no mode")
        elif envelope.message_type == "Progress":
            require(has_session == has_mode, "Progress has both a session_id and a mode, or neither")
        else:
            require(has_session and has_mode, "the envelope needs a session_id and a mode")
        if len(envelope.payload) > self._max_payload_bytes:
            raise Refusal(Code.PAYLOAD_TOO_LARGE, f"the payload is over {self._max_payload_bytes} bytes")

    def check_scopes_and_rate(self, identity: Identity, envelope: Envelope) -> None:
        starts = envelope.message_type == "SessionStart"
        require(identity.can_start_sessions or not starts, "the token may not start sessions", Code.FORBIDDEN)
        require(
            identity.allowed_modes is None or envelope.mode in identity.allowed_modes,
            "the token's allowed_modes do not include this mode",
            Code.FORBIDDEN,
        )
        (self._starts if starts else self.messages).count(identity.sender)

    def forget_idle_senders(self) -> None:
        self._starts.forget_idle_senders()
        self.messages.forget_idle_senders()


def stamp_sender(identity: Identity, envelope: Envelope) -> None:
    require(envelope.sender in ("", identity.sender), "sender is not the token's subject", Code.UNAUTHENTICATED)
    require(identity.sender, "the token's subject is empty")
    envelope.sender = identity.sender
