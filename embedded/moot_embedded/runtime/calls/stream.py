"""StreamSession: one session's accepted envelopes out, envelopes and subscriptions in."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack
from typing import Any

from macp.v1.core_pb2 import StreamSessionRequest, StreamSessionResponse
from macp.v1.envelope_pb2 import Envelope

from moot_embedded.runtime.admission import stamp_sender
from moot_embedded.runtime.calls.base import Calls, may_read, wire_error
from moot_embedded.runtime.feeds import Feed
from moot_embedded.runtime.identity import Identity
from moot_embedded.runtime.refusals import Code, Refusal, require
from moot_embedded.runtime.session import Status

# An envelope refused with any other code is answered on the stream, which stays open.
_ENDS_THE_STREAM = {
    Code.UNAUTHENTICATED,
    Code.PAYLOAD_TOO_LARGE,
    Code.RATE_LIMITED,
    Code.INVALID_SESSION_ID,
    Code.INVALID_POLICY_DEFINITION,
    Code.SESSION_ALREADY_EXISTS,
}


class StreamCalls(Calls):
    async def StreamSession(self, requests: AsyncIterator[StreamSessionRequest], context: Any) -> None:
        identity = await self.authenticator.identify(context)
        await context.send_initial_metadata(())
        with ExitStack() as cleanup:
            stream = _Stream(self, identity, cleanup)
            cleanup.callback(asyncio.create_task(stream.read(requests)).cancel)
            async for responses in stream.feed:
                for response in responses:
                    await context.write(response)


class _Stream:
    def __init__(self, calls: Calls, identity: Identity, cleanup: ExitStack) -> None:
        self._calls, self._kernel, self._identity, self._cleanup = calls, calls.kernel, identity, cleanup
        self._session_id = ""
        # A replay is one item, so that a long history does not count as falling behind.
        self.feed: Feed[list[StreamSessionResponse]] = calls.feeds.open()

    async def read(self, requests: AsyncIterator[StreamSessionRequest]) -> None:
        try:
            async for request in requests:
                require(
                    request.HasField("envelope") != bool(request.subscribe_session_id),
                    "a request has either an envelope or a subscribe_session_id",
                )
                if request.subscribe_session_id:
                    self._subscribe(request.subscribe_session_id, request.after_sequence)
                else:
                    self._send(request.envelope)
        except Exception as error:  # Raised again by the feed, after what is already queued.
            self.feed.end(error)
        else:
            self.feed.end()

    def _subscribe(self, session_id: str, after_sequence: int) -> None:
        self._require_one_session(session_id)
        try:
            session = self._calls.readable_session(self._identity, session_id)
        except Refusal as refusal:
            if refusal.code is not Code.FORBIDDEN:
                raise
            self._report(refusal, "")
            return
        self.feed.put([StreamSessionResponse(envelope=entry) for entry in session.history_after(after_sequence)])
        self._follow(session_id)

    def _send(self, envelope: Envelope) -> None:
        try:
            self._calls.admission.check_shape(envelope)
        except Refusal as refusal:
            self._report(refusal, envelope.message_id)
            return
        require(envelope.session_id.strip(), "an envelope on a stream needs a session_id")
        self._require_one_session(envelope.session_id)
        stamp_sender(self._identity, envelope)
        if envelope.message_type != "SessionStart" and envelope.session_id in self._kernel.sessions:
            # Send answers these two in its Ack. On a stream they are fatal, and both are INVALID_ENVELOPE.
            session = self._kernel.find(envelope.session_id)
            require(envelope.mode == session.mode.descriptor.mode, "INVALID_ENVELOPE: mode is not the session's")
            require(session.status is Status.OPEN, "SESSION_NOT_OPEN")
        try:
            self._calls.admission.check_scopes_and_rate(self._identity, envelope)
            self._follow(envelope.session_id)
            self._kernel.process(self._identity, envelope)
        except Refusal as refusal:
            self._report(refusal, envelope.message_id)

    def _require_one_session(self, session_id: str) -> None:
        require(self._session_id in ("", session_id), "a stream carries one session only")

    def _follow(self, session_id: str) -> None:
        if not self._session_id:
            self._session_id = session_id
            self._cleanup.enter_context(self._kernel.accepted.listening(self._forward, session_id))

    def _forward(self, envelope: Envelope) -> None:
        # Even a refused envelope binds the stream, which must not let an outsider listen in.
        if may_read(self._identity, self._kernel.sessions[self._session_id]):
            self.feed.put([StreamSessionResponse(envelope=envelope)])

    def _report(self, refusal: Refusal, message_id: str) -> None:
        if refusal.code in _ENDS_THE_STREAM:
            raise refusal
        self.feed.put([StreamSessionResponse(error=wire_error(refusal, self._session_id, message_id))])
