"""One identity in one session: the operations behind the tools. They raise the SDK's errors."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import grpc
import macp_sdk
from google.protobuf.descriptor import FieldDescriptor
from macp.v1 import envelope_pb2
from macp_sdk import errors
from macp_sdk.client import macp_error_code

from moot_agent import payloads
from moot_agent.tools.vocabulary import OWN_NAME, descriptor_of
from moot_shared.contracts.wire import JsonObject

TIMEOUT_SECONDS = 30
# The stream does not mark the end of history, and the session's counts leave out what the runtime sent itself.
_LINGER_SECONDS = 0.05


@dataclass(frozen=True)
class Member:
    client: macp_sdk.MacpClient
    sender: str
    mode: str
    session_id: str

    def send(self, message_type: str, /, **fields: Any) -> JsonObject:
        own = OWN_NAME & set(descriptor_of(self.mode, message_type).fields_by_name)
        return self.post(
            message_type, payloads.encode(self.mode, message_type, fields | dict.fromkeys(own, self.sender))
        )

    def post(self, message_type: str, payload: bytes) -> JsonObject:
        ambient = message_type in ("Signal", "Progress")
        envelope = macp_sdk.build_envelope(
            mode="" if ambient else self.mode,
            session_id="" if ambient else self.session_id,
            sender=self.sender,
            message_type=message_type,
            payload=payload,
        )
        ack = self.client.send(envelope, timeout=TIMEOUT_SECONDS)
        return {"accepted": message_type} | ({} if ambient else {"state": _state(ack.session_state)})

    def commit(self, **fields: Any) -> JsonObject:
        """A commitment must repeat the versions that the session was started with."""
        session = self._session()
        versions = {
            name: getattr(session, name) for name in ("mode_version", "configuration_version", "policy_version")
        }
        fields["authority_scope"] = fields.get("authority_scope") or self.session_id
        return self.send("Commitment", **fields, **versions, commitment_id=macp_sdk.new_commitment_id())

    def control(self, verb: str, /, reason: str) -> JsonObject:
        """`verb` is cancel, suspend or resume."""
        ack = getattr(self.client, f"{verb}_session")(self.session_id, reason=reason, timeout=TIMEOUT_SECONDS)
        return {"state": _state(ack.session_state)}

    def read(self, after: int = 0, wait_seconds: float = 0) -> JsonObject:
        try:
            history = [_shown(number, each) for number, each in enumerate(self._history(after, wait_seconds), 1)]
            messages: JsonObject = {"messages": history[after:]}
        except errors.MacpTransportError as error:
            if error.macp_code != errors.HISTORY_UNAVAILABLE:
                raise
            messages = {"note": "The session has ended, and the runtime no longer keeps its messages."}
        session = self._session()
        return {
            "you": self.sender,
            "state": _state(session.state),
            "initiator": session.initiator,
            "participants": list(session.participants),
            **messages,
        }

    def _session(self) -> Any:
        try:
            return self.client.get_session(self.session_id, timeout=TIMEOUT_SECONDS).metadata
        except grpc.RpcError as error:  # the SDK translates the errors of its other calls
            raise errors.MacpTransportError(error.details() or "", macp_code=macp_error_code(error)) from error

    def _history(self, after: int, wait_seconds: float) -> Iterator[Any]:
        session = self._session()
        known = 1 + sum(activity.message_count for activity in session.participant_activity)  # and the SessionStart
        ended = _state(session.state) not in ("OPEN", "SUSPENDED")
        deadline = time.monotonic() + (0 if ended else wait_seconds)
        refusals: list[Any] = []
        stream = self.client.open_stream(timeout=wait_seconds + TIMEOUT_SECONDS)

        def give_up(refusal: Any) -> None:
            refusals.append(refusal)
            stream.cancel()

        stream.on_inline_error(give_up)
        stream.send_subscribe(self.session_id)
        count = 0
        try:
            while True:
                patience = max(deadline - time.monotonic() if count <= after else 0, _LINGER_SECONDS)
                if (envelope := stream.read(None if count < known else patience)) is None:
                    return
                count += 1
                yield envelope
        except errors.MacpTimeoutError:
            return
        except errors.MacpTransportError as error:
            if refusals:
                raise errors.MacpTransportError(refusals[0].message, macp_code=refusals[0].code) from error
            raise
        finally:
            stream.cancel()


def _state(number: int) -> str:
    return str(envelope_pb2.SessionState.Name(number)).removeprefix("SESSION_STATE_")


def _shown(number: int, envelope: Any) -> JsonObject:
    return {"number": number, "sender": envelope.sender, "type": envelope.message_type, "payload": _readable(envelope)}


def _readable(envelope: Any) -> JsonObject:
    """With the zeros and falses that protobuf leaves out: they are answers too."""
    descriptor = descriptor_of(envelope.mode, envelope.message_type)
    scalars = (FieldDescriptor.TYPE_BOOL, FieldDescriptor.TYPE_DOUBLE)
    unsaid = {f.name: f.default_value for f in (descriptor.fields if descriptor else ()) if f.type in scalars}
    return unsaid | payloads.decode(envelope.mode, envelope.message_type, envelope.payload)
