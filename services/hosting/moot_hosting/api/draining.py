"""Hosting's app, with the step that has to come before its server stops."""

from collections.abc import Awaitable, Callable

from litestar.types import ASGIApp, Receive, Scope, Send


class Draining:
    def __init__(self, app: ASGIApp, drain: Callable[[], Awaitable[None]]) -> None:
        self._app = app
        self._drain = drain

    async def drain(self) -> None:
        """Ends or hands over the live runs, while agents and the runtime can still reach this process."""
        await self._drain()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)
