"""Hosting's app, with the step that has to come before its server stops."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from litestar.types import ASGIApp, Receive, Scope, Send


@dataclass(frozen=True)
class Draining:
    app: ASGIApp
    drain: Callable[[], Awaitable[None]]  # ends or hands over the live runs, while this process can still be reached

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.app(scope, receive, send)
