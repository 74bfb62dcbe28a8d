"""Hosting's app, with the step that has to come before its server stops."""

from collections.abc import Awaitable, Callable

from litestar.types import ASGIApp, Message, Receive, Scope, Send


class Draining:
    def __init__(self, app: ASGIApp, drain: Callable[[], Awaitable[None]]) -> None:
        self._app = app
        self._drain = drain
        self._draining = False

    async def drain(self) -> None:
        """Ends or hands over the live runs, while agents and the runtime can still reach this process."""
        self._draining = True
        await self._drain()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_farewell(message: Message) -> None:
            """A client that kept its connection would have it cut under a later request."""
            if self._draining and message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        await self._app(scope, receive, send_farewell)
