"""Sending to sessions, controlling them and looking at them."""

import base64
import heapq
from collections.abc import Callable
from typing import Any

from macp.v1 import core_pb2 as pb
from macp.v1.envelope_pb2 import Ack

from moot_embedded.runtime.admission import stamp_sender
from moot_embedded.runtime.calls.base import Calls, wire_error
from moot_embedded.runtime.feeds import Feed
from moot_embedded.runtime.refusals import Code, Refusal, require
from moot_embedded.runtime.session import Session


class SessionCalls(Calls):
    async def Send(self, request: pb.SendRequest, context: Any) -> pb.SendResponse:
        require(request.HasField("envelope"), "the request has no envelope")
        envelope = request.envelope
        try:
            self.admission.check_shape(envelope)
            identity = await self.authenticator.identify(context)
            stamp_sender(identity, envelope)
            self.admission.check_scopes_and_rate(identity, envelope)
            status, duplicate = self.kernel.process(identity, envelope)
            outcome = {"ok": True, "session_state": status, "duplicate": duplicate}
        except Refusal as refusal:
            outcome = {"error": wire_error(refusal, envelope.session_id, envelope.message_id)}
        return pb.SendResponse(ack=self._ack(envelope.session_id, message_id=envelope.message_id, **outcome))

    async def CancelSession(self, request: pb.CancelSessionRequest, context: Any) -> pb.CancelSessionResponse:
        return pb.CancelSessionResponse(ack=await self._control(self.kernel.cancel, request.session_id, context))

    async def SuspendSession(self, request: pb.SuspendSessionRequest, context: Any) -> pb.SuspendSessionResponse:
        return pb.SuspendSessionResponse(ack=await self._control(self.kernel.suspend, request.session_id, context))

    async def ResumeSession(self, request: pb.ResumeSessionRequest, context: Any) -> pb.ResumeSessionResponse:
        return pb.ResumeSessionResponse(ack=await self._control(self.kernel.resume, request.session_id, context))

    async def _control(self, act: Callable[[Session], None], session_id: str, context: Any) -> Ack:
        sender = (await self.authenticator.identify(context)).sender
        session = self.kernel.find(session_id)
        require(
            sender == session.terms.initiator or session.terms.may_commit(sender),
            "FORBIDDEN: only the initiator or a commitment authority may cancel, suspend or resume",
            Code.FORBIDDEN,
        )
        try:
            act(session)
        except Refusal as refusal:
            return self._ack(session_id, error=wire_error(refusal, session_id, ""))
        return self._ack(session_id, ok=True, session_state=session.status)

    def _ack(self, session_id: str, **fields: Any) -> Ack:
        return Ack(session_id=session_id, accepted_at_unix_ms=self.kernel.now_ms(), **fields)

    async def GetSession(self, request: pb.GetSessionRequest, context: Any) -> pb.GetSessionResponse:
        identity = await self.authenticator.identify(context)
        return pb.GetSessionResponse(metadata=self.readable_session(identity, request.session_id).metadata())

    async def ListSessions(self, request: pb.ListSessionsRequest, context: Any) -> pb.ListSessionsResponse:
        await self.authenticator.identify(context)
        require(request.page_size >= 0, "page_size must not be negative", Code.INVALID_REQUEST)
        size = min(request.page_size or self.settings.default_page_size, self.settings.max_page_size)
        after = _read_page_token(request.page_token) if request.page_token else ""
        ids = heapq.nsmallest(size + 1, (session_id for session_id in self.kernel.sessions if session_id > after))
        return pb.ListSessionsResponse(
            sessions=[self.kernel.sessions[session_id].metadata() for session_id in ids[:size]],
            next_page_token=_page_token(ids[size - 1]) if len(ids) > size else "",
        )

    async def WatchSessions(self, request: pb.WatchSessionsRequest, context: Any) -> None:
        await self.authenticator.identify(context)
        feed: Feed[pb.WatchSessionsResponse] = self.feeds.open()
        existing = list(self.kernel.sessions.values())
        with self.kernel.lifecycle.listening(lambda change: feed.put(_lifecycle_event(*change, self.kernel.now_ms()))):
            await context.send_initial_metadata(())
            for session in existing:
                await context.write(_lifecycle_event("CREATED", session, session.started_at_ms))
            async for response in feed:
                await context.write(response)

    async def WatchSignals(self, request: pb.WatchSignalsRequest, context: Any) -> None:
        await self.authenticator.identify(context)
        feed: Feed[Any] = self.feeds.open()
        with self.kernel.signals.listening(feed.put):
            await context.send_initial_metadata(())
            async for envelope in feed:
                await context.write(
                    pb.WatchSignalsResponse(envelope=envelope, sender_authenticated=self.authenticator.checks_tokens)
                )


def _lifecycle_event(name: str, session: Session, at_ms: int) -> pb.WatchSessionsResponse:
    return pb.WatchSessionsResponse(
        event={"event_type": f"EVENT_TYPE_{name}", "session": session.metadata(), "observed_at_unix_ms": at_ms}
    )


def _page_token(last_id: str) -> str:
    return base64.urlsafe_b64encode(f"v1:{last_id}".encode()).decode().rstrip("=")


def _read_page_token(token: str) -> str:
    try:
        last_id = base64.urlsafe_b64decode(token + "==").decode().removeprefix("v1:")
    except ValueError:
        last_id = ""
    require(last_id and _page_token(last_id) == token, "page_token is not from ListSessions", Code.INVALID_REQUEST)
    return last_id
