"""A value that is fetched again when it is too old, once for all who are waiting."""

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Generic, TypeVar

T = TypeVar("T")


class Fresh(Generic[T]):
    """The result of `refresh()`, reused for `ttl_ms`. Refreshes never overlap, and a failure is not kept.

    At a TTL of 0, and after `invalidate()`, a caller gets the result of a refresh that began after it asked.
    """

    def __init__(self, refresh: Callable[[], Awaitable[T]], ttl_ms: int) -> None:
        self._refresh = refresh
        self._ttl = ttl_ms / 1000
        self._kept: tuple[T, float] | None = None  # with the time at which it expires
        self._turn = asyncio.Lock()
        self._joinable: asyncio.Task[T] | None = None  # the refresh whose result will do for a new caller
        self._begun: asyncio.Task[object] | None = None

    async def get(self) -> T:
        if self._kept and monotonic() < self._kept[1]:
            return self._kept[0]
        if self._joinable is None:
            self._joinable = asyncio.create_task(self._run())
            # If every caller has left, a failure is nobody's to report.
            self._joinable.add_done_callback(lambda task: task.cancelled() or task.exception())
        # One caller's leaving must not cancel the refresh for the others.
        return await asyncio.shield(self._joinable)

    def invalidate(self) -> None:
        self._kept = None
        if self._joinable is self._begun:
            self._joinable = None

    async def _run(self) -> T:
        task = asyncio.current_task()
        try:
            async with self._turn:
                self._begun = task
                if not self._ttl:
                    self._joinable = None
                value = await self._refresh()
                if self._joinable is task:
                    self._kept = value, monotonic() + self._ttl
                return value
        finally:
            if self._joinable is task:
                self._joinable = None
