"""One unbroken connection to the runtime.

A runtime that restarts forgets its policies, and brings open sessions back with none. So a run is tied to the
connection on which its policy was ensured, and is lost with it. A connection never reconnects: the next run gets
a new one. Its WatchSessions stream shows when it breaks, and the changes of state that a session's stream omits.
"""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Iterator
from typing import Any, NamedTuple

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc
from macp.v1 import core_pb2, core_pb2_grpc, envelope_pb2

from moot_hosting.macp.transcript import session_of
from moot_hosting.settings import HostingSettings
from moot_shared.errors import Code, MootError
from moot_shared.settings import is_loopback

CALL_SECONDS = 10

OPEN: int = envelope_pb2.SESSION_STATE_OPEN
RESOLVED: int = envelope_pb2.SESSION_STATE_RESOLVED
EXPIRED: int = envelope_pb2.SESSION_STATE_EXPIRED
SUSPENDED: int = envelope_pb2.SESSION_STATE_SUSPENDED
CANCELLED: int = envelope_pb2.SESSION_STATE_CANCELLED

_OPTIONS = [
    ("grpc.use_local_subchannel_pool", 1),  # a shared pool would make a new connection wait out an old one's back-off
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.enable_http_proxy", 0),  # agents get no proxy settings either
]


class Unreachable(MootError):
    """Unlike a refusal, this may pass by itself."""


class SessionState(NamedTuple):
    state: int
    expires_at_ms: int


class Signal(NamedTuple):
    envelope: Any  # a Signal or a Progress


News = int | Signal | MootError
"""A session's new state, a signal about it, or the loss of the connection."""


class Connection:
    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self._channel = runtime.open_channel()
        self._stub = core_pb2_grpc.MACPRuntimeServiceStub(self._channel)
        self._followers: dict[str, Callable[[News], None]] = {}
        self._watching: list[asyncio.Task[None]] = []
        self.latest_token = ""  # the first run's has long expired when a stream has to be opened again
        self.lost: MootError | None = None

    async def open(self, token: str) -> None:
        try:
            calls = {feed: await self._start_watch(feed, token) for feed in _FEEDS}
            # A refusal would show on a stream only later, and then look like a broken connection.
            await self.call("ListSessions", core_pb2.ListSessionsRequest(page_size=1), token)
            await self._require_authentication()
        except BaseException:
            await self._channel.close()
            raise
        self._watching = [asyncio.create_task(self._watch(feed, call)) for feed, call in calls.items()]

    async def close(self, grace: float | None = None) -> None:
        for task in self._watching:
            task.cancel()
        await self._channel.close(grace)

    @contextlib.contextmanager
    def following(self, session_id: str, on_news: Callable[[News], None]) -> Iterator[None]:
        if self.lost:
            raise self.lost
        self._followers[session_id] = on_news
        try:
            yield
        finally:
            del self._followers[session_id]

    async def call(self, method: str, request: Any, token: str, *, absent: tuple[grpc.StatusCode, ...] = ()) -> Any:
        """One unary call. Gives None for a status in `absent`."""
        try:
            return await getattr(self._stub, method)(request, metadata=_bearer(token), timeout=CALL_SECONDS)
        except grpc.aio.AioRpcError as error:
            if error.code() in absent:
                return None
            raise self._runtime.explain(error) from error

    async def session(self, session_id: str, token: str) -> SessionState | None:
        request = core_pb2.GetSessionRequest(session_id=session_id)
        found = await self.call("GetSession", request, token, absent=(grpc.StatusCode.NOT_FOUND,))
        return SessionState(found.metadata.state, found.metadata.expires_at_unix_ms) if found else None

    async def cancel(self, session_id: str, reason: str, token: str) -> int | None:
        """Gives the state that the session is left in: one that had already ended stays as it was."""
        request = core_pb2.CancelSessionRequest(session_id=session_id, reason=reason)
        answer = await self.call("CancelSession", request, token, absent=(grpc.StatusCode.NOT_FOUND,))
        return int(answer.ack.session_state) if answer else None

    async def suspend(self, session_id: str, reason: str, token: str) -> None:
        await self.call("SuspendSession", core_pb2.SuspendSessionRequest(session_id=session_id, reason=reason), token)

    async def resume(self, session_id: str, reason: str, token: str) -> None:
        await self.call("ResumeSession", core_pb2.ResumeSessionRequest(session_id=session_id, reason=reason), token)

    async def envelopes(self, session_id: str, token: str) -> AsyncGenerator[Any, None]:
        """The session's history, then each envelope as it is accepted. The runtime never ends this stream."""
        call = self._stub.StreamSession(metadata=_bearer(token))
        try:
            with contextlib.suppress(asyncio.InvalidStateError):  # the call has failed already, as the read will say
                await call.write(core_pb2.StreamSessionRequest(subscribe_session_id=session_id))
            # Not `async for`, whose generator ties the call into a cycle that keeps its native memory for long.
            while (response := await call.read()) is not grpc.aio.EOF:
                if response.HasField("error"):
                    cause = f"{response.error.code}: {response.error.message}"
                    raise MootError(Code.RUNTIME_UNAVAILABLE, f"the runtime would not show the session ({cause})")
                yield response.envelope
        except grpc.aio.AioRpcError as error:
            raise self._runtime.broke(error.details()) from error
        finally:
            call.cancel()
        raise self._runtime.broke("it closed the session's stream")

    async def _require_authentication(self) -> None:
        """A runtime that lacks its issuer or keys starts all the same, and then takes any text for an identity."""
        if is_loopback(self._runtime.address.rpartition(":")[0]):
            return
        request, refused = core_pb2.ListSessionsRequest(page_size=1), (grpc.StatusCode.UNAUTHENTICATED,)
        if await self.call("ListSessions", request, "moot-made-up-token", absent=refused) is not None:
            raise MootError(
                Code.RUNTIME_UNAVAILABLE,
                f"the runtime at {self._runtime.address} accepts a made-up token, so anyone could vote as any agent; "
                "give it MACP_AUTH_ISSUER and MACP_AUTH_JWKS_URL",
            )

    async def _start_watch(self, feed: str, token: str) -> Any:
        call = getattr(self._stub, feed)(getattr(core_pb2, f"{feed}Request")(), metadata=_bearer(token))
        try:
            async with asyncio.timeout(CALL_SECONDS):
                await call.wait_for_connection()
        except grpc.aio.AioRpcError as error:
            raise self._runtime.explain(error) from error
        except TimeoutError as error:
            raise self._runtime.unreachable(f"no answer within {CALL_SECONDS} s") from error
        return call

    async def _watch(self, feed: str, call: Any) -> None:
        try:
            while await self._relay(call, _FEEDS[feed]):
                call = await self._start_watch(feed, self.latest_token)
            self.lost = self._runtime.broke(await call.details() or "it is shutting down")
        except MootError as error:
            self.lost = error
        for on_news in list(self._followers.values()):
            on_news(self.lost)

    async def _relay(self, call: Any, read: Callable[[Any], tuple[str, News]]) -> bool:
        """Whether the stream ended only because its reader fell behind. Runs poll as well, so none misses its end."""
        try:
            async for response in call:
                session_id, news = read(response)
                if on_news := self._followers.get(session_id):
                    on_news(news)
        except grpc.aio.AioRpcError as error:
            return error.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
        return False


_FEEDS: dict[str, Callable[[Any], tuple[str, News]]] = {
    "WatchSessions": lambda said: (said.event.session.session_id, _STATE_AFTER.get(said.event.event_type, OPEN)),
    "WatchSignals": lambda said: (session_of(said.envelope), Signal(said.envelope)),
}

# An event's own copy of the session shows its state now, which may be several changes later.
_STATE_AFTER: dict[int, int] = {
    core_pb2.SessionLifecycleEvent.EVENT_TYPE_RESOLVED: RESOLVED,
    core_pb2.SessionLifecycleEvent.EVENT_TYPE_EXPIRED: EXPIRED,
    core_pb2.SessionLifecycleEvent.EVENT_TYPE_SUSPENDED: SUSPENDED,
    core_pb2.SessionLifecycleEvent.EVENT_TYPE_CANCELLED: CANCELLED,
}


class Runtime:
    """Where the runtime is, and the connection that new runs share."""

    def __init__(self, settings: HostingSettings) -> None:
        self.address = settings.macp_runtime_address
        self.secure = settings.macp_runtime_tls
        self.root_certificates = settings.macp_runtime_ca_file.read_text() if settings.macp_runtime_ca_file else None
        self._connection: Connection | None = None
        self._retiring: set[asyncio.Task[None]] = set()
        self.has_answered = False
        self._connecting = asyncio.Lock()

    async def connect(self, token: str) -> Connection:
        async with self._connecting:
            if self._connection and self._connection.lost:
                # Its runs may still be in a call, which closing at once would cancel along with their ending.
                closing = asyncio.create_task(self._connection.close(grace=CALL_SECONDS + 1))
                self._retiring.add(closing)
                closing.add_done_callback(self._retiring.discard)
                self._connection = None
            if self._connection is None:
                connection = Connection(self)
                await connection.open(token)
                self._connection, self.has_answered = connection, True
            self._connection.latest_token = token
            return self._connection

    async def cancel_once(self, session_id: str, reason: str, token: str) -> None:
        """For a session that no live run is tied to."""
        connection = Connection(self)
        try:
            await connection.cancel(session_id, reason, token)
        finally:
            await connection.close()

    async def check_health(self) -> None:
        """Needs no token: the runtime may be waiting for hosting to be ready before it can fetch hosting's keys."""
        async with self.open_channel() as channel:
            try:
                await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=2)
            except grpc.aio.AioRpcError as error:
                raise MootError(Code.SERVICE_UNAVAILABLE, self.explain(error).message) from error

    async def aclose(self) -> None:
        for task in self._retiring:
            task.cancel()
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    def open_channel(self) -> grpc.aio.Channel:
        if not self.secure:
            return grpc.aio.insecure_channel(self.address, _OPTIONS)
        roots = self.root_certificates.encode() if self.root_certificates else None
        return grpc.aio.secure_channel(self.address, grpc.ssl_channel_credentials(roots), _OPTIONS)

    def explain(self, error: grpc.aio.AioRpcError) -> MootError:
        if error.code() is grpc.StatusCode.UNAUTHENTICATED:
            return MootError(
                Code.RUNTIME_UNAVAILABLE,
                f"the runtime at {self.address} refuses hosting's token ({error.details()}); give it the same "
                "MACP_AUTH_ISSUER, and a MACP_AUTH_JWKS_URL that serves the signing key",
            )
        if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
            return self.unreachable(error.details())
        return MootError(Code.RUNTIME_UNAVAILABLE, f"the runtime at {self.address} refused a call: {error.details()}")

    def unreachable(self, cause: str | None) -> MootError:
        tls = ", and MACP_RUNTIME_TLS if it serves no TLS" if self.secure else ""
        message = f"cannot reach the runtime at {self.address} ({cause}); check MACP_RUNTIME_ADDRESS{tls}"
        return Unreachable(Code.RUNTIME_UNAVAILABLE, message)

    def broke(self, cause: str | None) -> MootError:
        return MootError(
            Code.RUNTIME_UNAVAILABLE,
            f"the connection to the runtime at {self.address} broke ({cause}). A runtime that restarts forgets the "
            "session's policy, so this run cannot go on: start it again",
        )


def _bearer(token: str) -> tuple[tuple[str, str]]:
    return (("authorization", f"Bearer {token}"),)
