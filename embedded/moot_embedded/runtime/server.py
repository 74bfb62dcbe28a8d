"""The gRPC server. An RPC that no group of calls serves answers UNIMPLEMENTED."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from macp.v1 import core_pb2

from moot_embedded.runtime.admission import Admission
from moot_embedded.runtime.calls.decisions import DecisionCalls
from moot_embedded.runtime.calls.discovery import DiscoveryCalls
from moot_embedded.runtime.calls.modes import ModeCalls
from moot_embedded.runtime.calls.policies import PolicyCalls
from moot_embedded.runtime.calls.sessions import SessionCalls
from moot_embedded.runtime.calls.stream import StreamCalls
from moot_embedded.runtime.feeds import Feeds, Stopping
from moot_embedded.runtime.identity import Authenticator
from moot_embedded.runtime.kernel import Kernel
from moot_embedded.runtime.refusals import Code, Refusal
from moot_embedded.runtime.settings import RuntimeSettings

SERVICE = core_pb2.DESCRIPTOR.services_by_name["MACPRuntimeService"]
ENVELOPE_OVERHEAD_BYTES = 65_536
LARGEST_GRPC_OPTION = 2**31 - 1
STOP_GRACE_SECS = 1

_STATUS = {
    Code.UNAUTHENTICATED: grpc.StatusCode.UNAUTHENTICATED,
    Code.FORBIDDEN: grpc.StatusCode.PERMISSION_DENIED,
    Code.POLICY_DENIED: grpc.StatusCode.PERMISSION_DENIED,
    Code.SESSION_NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    Code.UNKNOWN_POLICY_VERSION: grpc.StatusCode.NOT_FOUND,
    Code.AGENT_NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    Code.SESSION_ALREADY_EXISTS: grpc.StatusCode.ALREADY_EXISTS,
    Code.SESSION_NOT_OPEN: grpc.StatusCode.FAILED_PRECONDITION,
    Code.REGISTRY_READ_ONLY: grpc.StatusCode.FAILED_PRECONDITION,
    Code.HISTORY_UNAVAILABLE: grpc.StatusCode.FAILED_PRECONDITION,
    Code.RECEIPT_UNAVAILABLE: grpc.StatusCode.FAILED_PRECONDITION,
    Code.PAYLOAD_TOO_LARGE: grpc.StatusCode.RESOURCE_EXHAUSTED,
    Code.RATE_LIMITED: grpc.StatusCode.RESOURCE_EXHAUSTED,
    Code.STREAM_LAGGED: grpc.StatusCode.RESOURCE_EXHAUSTED,
}


class Runtime(DiscoveryCalls, SessionCalls, StreamCalls, PolicyCalls, ModeCalls, DecisionCalls):
    async def sweep_forever(self) -> None:
        while True:
            await asyncio.sleep(self.settings.cleanup_interval_secs)
            self.kernel.sweep()
            self.admission.forget_idle_senders()


@asynccontextmanager
async def serve(settings: RuntimeSettings) -> AsyncIterator[str]:
    """Serve on the running loop and give the address. Leaving ends every open stream with UNAVAILABLE.

    Raises OSError if the address cannot be bound.
    """
    authenticator = Authenticator(settings.jwt, settings.static_tokens)
    runtime = Runtime(settings, Kernel(settings), authenticator, Admission(settings), Feeds())
    open_calls: set[asyncio.Task[Any]] = set()
    handlers = {
        rpc.name: _handler(rpc, getattr(runtime, rpc.name), open_calls)
        for rpc in SERVICE.methods
        if hasattr(runtime, rpc.name)
    }
    server = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)], options=_options(settings)
    )
    checks = health.aio.HealthServicer()
    await checks.set(SERVICE.full_name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    port = _bind(server, settings)
    await server.start()
    sweeper = asyncio.create_task(runtime.sweep_forever())
    try:
        yield f"{settings.host}:{port}"
    finally:
        sweeper.cancel()
        # Stopping with no grace drops connections with an HTTP/2 error, which every client logs.
        # So each open stream is given its status first, and the grace is only for a stuck reader.
        runtime.feeds.close()
        await server.stop(STOP_GRACE_SECS)
        # gRPC prints a traceback for each call that is still unwinding when the loop closes.
        await asyncio.wait([sweeper, *open_calls], timeout=1)


def _options(settings: RuntimeSettings) -> list[tuple[str, int]]:
    options = {
        "grpc.so_reuseport": 0,  # Or a second runtime would silently take half of the connections.
        "grpc.max_concurrent_streams": settings.max_concurrent_streams,
        "grpc.max_receive_message_length": settings.max_payload_bytes + ENVELOPE_OVERHEAD_BYTES,
        "grpc.http2.max_ping_strikes": 0,  # The real runtime never hangs up on a client for its keepalives.
    }
    return [(name, min(value, LARGEST_GRPC_OPTION)) for name, value in options.items()]


def _bind(server: grpc.aio.Server, settings: RuntimeSettings) -> int:
    address = f"{settings.host}:{settings.port}"
    try:
        if settings.tls_key_and_certificate:
            return server.add_secure_port(address, grpc.ssl_server_credentials([settings.tls_key_and_certificate]))
        return server.add_insecure_port(address)
    except RuntimeError as error:
        raise OSError(f"the runtime cannot listen on {address}; if it is in use, change MACP_BIND_ADDR") from error


def _handler(rpc: Any, call: Callable[[Any, Any], Awaitable[Any]], open_calls: set[asyncio.Task[Any]]) -> Any:
    async def answer(request: Any, context: Any) -> Any:
        if task := asyncio.current_task():
            open_calls.add(task)
            task.add_done_callback(open_calls.discard)
        try:
            return await call(request, context)
        except Stopping:
            await context.abort(grpc.StatusCode.UNAVAILABLE, "the runtime is stopping")
        except Refusal as refusal:
            trailers: list[tuple[str, str | bytes]] = [("macp-error-code", refusal.code.value)]
            if refusal.details:
                trailers.append(("macp-error-details-bin", refusal.details))
            status = _STATUS.get(refusal.code, grpc.StatusCode.INVALID_ARGUMENT)
            # The text travels in a header and may quote the request.
            await context.abort(status, str(refusal)[:500], tuple(trailers))

    kind: Any = grpc.unary_unary_rpc_method_handler
    if rpc.server_streaming:
        kind = grpc.stream_stream_rpc_method_handler if rpc.client_streaming else grpc.unary_stream_rpc_method_handler
    return kind(answer, GetMessageClass(rpc.input_type).FromString, GetMessageClass(rpc.output_type).SerializeToString)
