"""One agent's seat in a MACP session, whatever the mode: starting it, sending to it and following it."""

import base64
import logging
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import macp_sdk
from google.protobuf import json_format
from macp.v1 import envelope_pb2
from macp_sdk import _otel, errors

from moot_agent import payloads
from moot_agent.channel import Channel
from moot_agent.errors import AgentError, Refused, RuntimeLost
from moot_shared.contracts.bootstrap import Backoff, Bootstrap, FlatSessionStart
from moot_shared.contracts.wire import JsonObject

CALL_TIMEOUT_SECONDS = 30
BACKOFF_SECONDS = (0.25, 0.5, 1, 2, 4, 8, 15, 15, 15, 15)  # outlasts the runtime's one-minute window
SUSPENDED_POLL_SECONDS = 0.1  # a resume does not show on the session's stream
AMBIENT = frozenset({"Signal", "Progress"})  # these bind nobody, and never show on the session's stream

_otel._load()  # the SDK would import OpenTelemetry on its first call, in every forked agent
logging.getLogger("macp_sdk").setLevel(logging.ERROR)  # it warns of each plaintext channel, which hosting chose


@dataclass(frozen=True)
class Accepted:
    """An envelope that the runtime accepted. As in protobuf, the payload leaves out fields that hold their default."""

    sender: str
    message_type: str
    payload: JsonObject


class SessionOver(Exception):
    """The session had ended, and its history was gone, before this agent could follow it."""


class Session:
    def __init__(self, bootstrap: Bootstrap, channel: Channel) -> None:
        self.bootstrap = bootstrap
        self.channel = channel
        self.last_message_id = ""
        self._client = connect(bootstrap)
        self._stream: macp_sdk.MacpStream | None = None
        self._stream_error: Any = None
        self._unread: deque[Any] = deque()

    def start(self, start: FlatSessionStart) -> None:
        self._send("SessionStart", start_payload(start))

    def subscribe(self) -> None:
        """Follows the session from its first envelope."""
        stream = self._stream = self._client.open_stream(timeout=macp_sdk.UNBOUNDED)

        def give_up(error: Any) -> None:
            self._stream_error = error
            stream.cancel()

        stream.on_inline_error(give_up)
        stream.send_subscribe(self.bootstrap.session_id)

    def receive(self) -> Accepted:
        envelope = self._unread.popleft() if self._unread else self._read(timeout=None)
        self.last_message_id = envelope.message_id
        payload = payloads.decode(envelope.mode, envelope.message_type, envelope.payload)
        return Accepted(envelope.sender, envelope.message_type, payload)

    def has_news(self, seconds: float) -> bool:
        """Waits that long at most for an envelope that has not been received yet."""
        if not self._unread and (envelope := self._read(timeout=seconds)) is not None:
            self._unread.append(envelope)
        return bool(self._unread)

    def send(self, message_type: str, payload: JsonObject, payload_type: str | None = None) -> str:
        """Returns the message's id. Raises Refused unless the runtime accepts it, and waits out a suspension."""
        if message_type == "Signal" and "correlationSessionId" not in payload:
            payload = {"correlation_session_id": self.bootstrap.session_id, **payload}
        try:
            encoded = payloads.encode(self.bootstrap.mode, message_type, payload, payload_type)
        except (json_format.ParseError, KeyError, TypeError, ValueError) as error:
            raise AgentError(f"cannot send this {message_type} in {self.bootstrap.mode}: {error}") from error
        return self._send(message_type, encoded)

    def hold(self, seconds: float, reason: str) -> None:
        """Keeps the session suspended for that long, unless it is resumed or ends before."""
        while not self._control(self._client.suspend_session, reason):
            if self._outwait_suspension() != envelope_pb2.SESSION_STATE_OPEN:
                return
        if self._outwait_suspension(seconds) == envelope_pb2.SESSION_STATE_SUSPENDED:
            self._control(self._client.resume_session, reason)

    def commit(self, action: str, positive: bool, reason: str) -> None:
        payload = macp_sdk.build_commitment_payload(  # it draws a random commitment id
            action=action,
            outcome_positive=positive,
            reason=reason,
            authority_scope=self.bootstrap.metadata.scenario_ref,
            mode_version=self.bootstrap.mode_version,
            configuration_version=self.bootstrap.configuration_version,
            policy_version=self.bootstrap.policy_version,
        )
        self._send("Commitment", payload.SerializeToString())

    def close(self) -> None:
        if self._stream:
            self._stream.cancel()
        self._client.close()

    def _send(self, message_type: str, payload: bytes) -> str:
        in_session = message_type != "Signal"
        pauses = iter(BACKOFF_SECONDS)
        while True:
            self._check_stream()
            envelope = macp_sdk.build_envelope(
                mode=self.bootstrap.mode if in_session else "",
                session_id=self.bootstrap.session_id if in_session else "",
                sender=self.bootstrap.participant_id,
                message_type=message_type,
                payload=payload,
            )
            try:
                self._client.send(envelope)
                return str(envelope.message_id)
            except errors.MacpTransportError as error:
                raise self._lost(error) from error
            except errors.MacpAckError as error:
                failure = error.failure
                if failure.code == errors.SESSION_NOT_FOUND:
                    raise self._lost("it no longer knows the session") from error
                if failure.code == errors.RATE_LIMITED and (pause := next(pauses, None)):
                    self.channel.post(Backoff(f"the runtime rate-limited the {message_type}", pause))
                    time.sleep(pause)
                elif (
                    failure.code != errors.SESSION_NOT_OPEN
                    or self._outwait_suspension() != envelope_pb2.SESSION_STATE_OPEN
                ):
                    denials = {denial.code: denial.message for denial in failure.denials}
                    raise Refused(message_type, failure.code, failure.message, denials) from error

    def _outwait_suspension(self, seconds: float = math.inf) -> int:
        """Returns the session's state. The runtime bounds the wait, by expiring a session that is held too long."""
        deadline = time.monotonic() + seconds
        while True:
            self._check_stream()
            try:
                state: int = self._client.get_session(self.bootstrap.session_id).metadata.state
            except errors.MacpTransportError as error:
                raise self._lost(error) from error
            if state != envelope_pb2.SESSION_STATE_SUSPENDED or (left := deadline - time.monotonic()) <= 0:
                return state
            time.sleep(min(left, SUSPENDED_POLL_SECONDS))

    def _control(self, call: Callable[..., object], reason: str) -> bool:
        """Whether the session was in the state that the call starts from."""
        try:
            call(self.bootstrap.session_id, reason=reason)
        except errors.MacpTransportError as error:
            raise self._lost(error) from error
        except errors.MacpAckError as error:
            if error.failure.code != errors.SESSION_NOT_OPEN:
                raise AgentError(f"the runtime refused to suspend or resume the session: {error}") from error
            return False
        return True

    def _check_stream(self) -> None:
        """gRPC would reconnect for a send, to a restarted runtime that has forgotten the policy."""
        while self._stream and (envelope := self._read(timeout=0)) is not None:
            self._unread.append(envelope)

    def _read(self, timeout: float | None) -> Any:
        """The next envelope, or None if there is none within the timeout."""
        assert self._stream, "subscribe first"
        try:
            envelope = self._stream.read(timeout)
        except errors.MacpTimeoutError:
            return None
        except errors.MacpTransportError as error:
            code = self._stream_error.code if self._stream_error else error.macp_code
            if code == errors.HISTORY_UNAVAILABLE:
                raise SessionOver from error
            raise self._lost(self._stream_error.message if self._stream_error else error) from error
        if envelope is None:
            raise self._lost("it closed the session's stream")
        return envelope

    def _lost(self, why: object) -> RuntimeLost:
        return RuntimeLost(f"lost the runtime at {self.bootstrap.runtime_url}: {why}")


def connect(bootstrap: Bootstrap) -> macp_sdk.MacpClient:
    authority = bootstrap.moot.root_certificates
    return macp_sdk.MacpClient(
        target=bootstrap.runtime_url,
        secure=bootstrap.secure,
        allow_insecure=bootstrap.allow_insecure,
        auth=macp_sdk.AuthConfig.for_bearer(bootstrap.auth_token, expected_sender=bootstrap.participant_id),
        root_certificates=authority.encode() if authority else None,
        default_timeout=CALL_TIMEOUT_SECONDS,
    )


def start_payload(start: FlatSessionStart) -> bytes:
    payload = macp_sdk.build_session_start_payload(
        intent=start.intent,
        participants=start.participants,
        ttl_ms=start.ttl_ms,
        mode_version=start.mode_version,
        configuration_version=start.configuration_version,
        policy_version=start.policy_version,
        context_id=start.context_id or "",
        extensions={key: _extension_bytes(value) for key, value in (start.extensions or {}).items()},
        max_suspend_ms=start.max_suspend_ms or 0,
    )
    return bytes(payload.SerializeToString())


def _extension_bytes(value: str) -> bytes:
    """Base64, or else the text itself, as the MACP SDKs read a bootstrap file."""
    try:
        return base64.b64decode(value, validate=True)
    except ValueError:
        return value.encode()
