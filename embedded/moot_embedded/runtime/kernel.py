"""All sessions, and what happens to them in any mode. Nothing here waits, so each call is atomic."""

import time
from collections.abc import Callable

from macp.v1.core_pb2 import ProgressPayload, SignalPayload
from macp.v1.envelope_pb2 import Envelope

from moot_embedded.runtime.extensions import ModeRegistry
from moot_embedded.runtime.feeds import Topic
from moot_embedded.runtime.identity import Identity
from moot_embedded.runtime.policies import DEFAULT_POLICY, PolicyRegistry
from moot_embedded.runtime.refusals import Code, Refusal, decode, require, require_text
from moot_embedded.runtime.session import Session, Status, check_session_id, read_start
from moot_embedded.runtime.settings import RuntimeSettings

# Retention by age alone would let a fast sweep of runs fill the memory within the hour.
MAX_ENDED_SESSIONS = 2000


def wall_clock_ms() -> int:
    return time.time_ns() // 1_000_000


class Kernel:
    def __init__(self, settings: RuntimeSettings, now_ms: Callable[[], int] = wall_clock_ms) -> None:
        self._settings = settings
        self.now_ms = now_ms
        self.modes = ModeRegistry()
        self.policies = PolicyRegistry(settings.fixed_policies or ())
        self.sessions: dict[str, Session] = {}
        self._ended: dict[str, Session] = {}  # In the order in which they ended.
        self.accepted: Topic[Envelope] = Topic()  # By session id.
        self.signals: Topic[Envelope] = Topic()
        self.lifecycle: Topic[tuple[str, Session]] = Topic()

    def process(self, identity: Identity, envelope: Envelope) -> tuple[Status, bool]:
        """The session's status after an admitted envelope, and whether that was a duplicate."""
        match envelope.message_type:
            case "SessionStart":
                return self._start(identity, envelope)
            case "Signal" | "Progress":
                self._signal(envelope)
                return Status.OPEN, False
            case _:
                return self._deliver(envelope)

    def _start(self, identity: Identity, envelope: Envelope) -> tuple[Status, bool]:
        check_session_id(envelope.session_id)
        mode, now_ms = self.modes.get(envelope.mode), self.now_ms()
        start = read_start(mode, envelope)
        if existing := self.sessions.get(envelope.session_id):
            require(envelope.message_id in existing.message_ids, "the session id is taken", Code.SESSION_ALREADY_EXISTS)
            return existing.status, True
        session = Session(mode, self.policies.get(start.policy_version or DEFAULT_POLICY), envelope, start, now_ms)
        if identity.max_open_sessions is not None:
            running = sum(
                other.terms.initiator == identity.sender
                and other.status is Status.OPEN
                and not other.is_overdue(now_ms)
                for other in self.sessions.values()
            )
            require(running < identity.max_open_sessions, "the token's max_open_sessions is used up", Code.RATE_LIMITED)
        self.sessions[session.id] = session
        self.accepted.publish(envelope, session.id)
        self.lifecycle.publish(("CREATED", session))
        return session.status, False

    def _signal(self, envelope: Envelope) -> None:
        if envelope.message_type == "Progress":
            decode(ProgressPayload, envelope.payload)
        elif envelope.payload:
            require_text(decode(SignalPayload, envelope.payload), "signal_type")
        self.signals.publish(envelope)

    def _deliver(self, envelope: Envelope) -> tuple[Status, bool]:
        session = self._stored(envelope.session_id)
        if envelope.message_id in session.message_ids:
            return session.status, True
        require(envelope.mode == session.mode.descriptor.mode, "mode is not the session's")
        self._expire_if_overdue(session)
        session.require_status(Status.OPEN)
        session.mode = self.modes.get(envelope.mode)  # An extension may have been unregistered, or replaced.
        session.mode.screen(session.terms, envelope)
        now_ms = self.now_ms()
        self._time_out(session, now_ms)  # It stands even if this envelope is then refused.
        session.accept(envelope, now_ms)
        self.accepted.publish(envelope, session.id)
        if session.status is Status.RESOLVED:
            self._end(session, Status.RESOLVED)
        return session.status, False

    def _time_out(self, session: Session, now_ms: int) -> None:
        if envelope := session.time_out(now_ms):
            self.accepted.publish(envelope, session.id)

    def find(self, session_id: str) -> Session:
        """Looking at a session is what expires it, between sweeps."""
        session = self._stored(session_id)
        self._expire_if_overdue(session)
        return session

    def _stored(self, session_id: str) -> Session:
        if session_id not in self.sessions:
            raise Refusal(Code.SESSION_NOT_FOUND, f"session '{session_id}' not found")
        return self.sessions[session_id]

    def cancel(self, session: Session) -> None:
        if not session.status.ended:
            self._end(session, Status.CANCELLED)

    def suspend(self, session: Session) -> None:
        session.suspend(self.now_ms())
        self.lifecycle.publish(("SUSPENDED", session))

    def resume(self, session: Session) -> None:
        session.resume(self.now_ms())
        if session.status is Status.EXPIRED:
            self._end(session, Status.EXPIRED, compact=False)
            raise Refusal(Code.SESSION_NOT_OPEN, "the session was suspended too often, and has expired")
        self.lifecycle.publish(("RESUMED", session))

    def sweep(self) -> None:
        """Expire open sessions that are overdue, and forget ended ones past their retention."""
        now_ms = self.now_ms()
        for session in list(self.sessions.values()):
            if session.status is Status.OPEN and session.is_overdue(now_ms):
                self._end(session, Status.EXPIRED)
            self._time_out(session, now_ms)
        for session in list(self._ended.values()):
            if session.started_at_ms < now_ms - self._settings.retention_secs * 1000:
                self._forget(session.id)

    def _expire_if_overdue(self, session: Session) -> None:
        if session.is_overdue(self.now_ms()):
            self._end(session, Status.EXPIRED, compact=False)

    def _end(self, session: Session, status: Status, compact: bool = True) -> None:
        session.status = status
        if compact and self._settings.compact_ended_sessions:
            session.compact()
        self.lifecycle.publish((status.name, session))
        self._ended[session.id] = session
        if len(self._ended) > MAX_ENDED_SESSIONS:
            self._forget(next(iter(self._ended)))

    def _forget(self, session_id: str) -> None:
        del self._ended[session_id], self.sessions[session_id]
