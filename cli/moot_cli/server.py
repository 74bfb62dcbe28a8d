"""Serving ASGI apps, with the socket, the server and each lifespan under the caller's control."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import uvicorn

from moot_shared.errors import Code, MootError
from moot_shared.settings import local_url

App = Callable[[Any, Any, Any], Awaitable[None]]

_DRAIN_SECONDS = 5
_LINGER_SECONDS = 2


def listen(host: str, port: int) -> socket.socket:
    host = host.strip("[]")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"port {port} on {host} is taken: stop what is using it, or choose another with --port"
        else:
            message = f"cannot listen on {host}:{port} ({error.strerror}): check HOST and --port"
        raise MootError(Code.INVALID_CONFIG, message) from error


def url_of(listener: socket.socket) -> str:
    return local_url(*listener.getsockname()[:2])


@asynccontextmanager
async def serving(
    app: App, listener: socket.socket, drain: Callable[[], Awaitable[None]] | None = None, linger: bool = False
) -> AsyncIterator[None]:
    """`drain` runs before the server stops, which uvicorn's own `serve` cannot arrange.

    With `linger`, clients that are using their connections get a moment to move to another replica.
    """
    config = uvicorn.Config(
        app,
        http="httptools",
        ws="none",
        interface="asgi3",
        lifespan="off",
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        # Longer than clients and proxies keep an idle connection, so that they never reuse one as it closes.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    async with AsyncExitStack() as last:
        await server.startup([listener])
        last.push_async_callback(server.shutdown)
        last.callback(asyncio.create_task(server.main_loop()).cancel)
        if linger:
            last.push_async_callback(_let_clients_leave, server)
        if drain:
            last.push_async_callback(drain)
        last.callback(_ask_clients_to_leave, server)
        yield


def _ask_clients_to_leave(server: uvicorn.Server) -> None:
    """A client that kept its connection would have it cut under a later request."""
    for headers in (server.config.encoded_headers, server.server_state.default_headers):
        headers.append((b"connection", b"close"))


async def _let_clients_leave(server: uvicorn.Server) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            while server.server_state.connections:  # noqa: ASYNC110
                await asyncio.sleep(0.05)


@asynccontextmanager
async def lifespan(app: App) -> AsyncIterator[None]:
    """Starts and stops the app. What it raises reaches the caller, where uvicorn would log a traceback."""
    requests: asyncio.Queue[dict[str, str]] = asyncio.Queue()
    started = asyncio.get_running_loop().create_future()

    async def answer(message: dict[str, str]) -> None:
        if message["type"] == "lifespan.startup.complete":
            started.set_result(None)

    async def live() -> None:
        try:
            await app({"type": "lifespan", "asgi": {"version": "3.0"}, "state": {}}, requests.get, answer)
        except ExceptionGroup as group:
            cause: Exception = group
            while isinstance(cause, ExceptionGroup) and len(cause.exceptions) == 1:
                cause = cause.exceptions[0]
            raise cause from None

    requests.put_nowait({"type": "lifespan.startup"})
    life = asyncio.create_task(live())
    await asyncio.wait([life, started], return_when=asyncio.FIRST_COMPLETED)
    if life.done():
        life.result()
    try:
        yield
    finally:
        requests.put_nowait({"type": "lifespan.shutdown"})
        await life
