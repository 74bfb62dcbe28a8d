"""From the kernel, which never waits, to streams, which may be slow."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from moot_embedded.runtime.refusals import Code, Refusal

T = TypeVar("T")

MAX_BACKLOG = 1024


class Topic(Generic[T]):
    """Tells listeners of events as they happen. Those who listen under a key hear that key's events only."""

    def __init__(self) -> None:
        self._listeners: dict[str, list[Callable[[T], None]]] = {}

    def publish(self, event: T, key: str = "") -> None:
        for listener in self._listeners.get(key, ()):
            listener(event)

    @contextmanager
    def listening(self, listener: Callable[[T], None], key: str = "") -> Iterator[None]:
        self._listeners.setdefault(key, []).append(listener)
        try:
            yield
        finally:
            self._listeners[key].remove(listener)
            if not self._listeners[key]:
                del self._listeners[key]


class _End:
    def __init__(self, error: Exception) -> None:
        self.error = error


class Feed(Generic[T]):
    """One stream's backlog. A reader that falls too far behind gets what was queued, then STREAM_LAGGED."""

    def __init__(self) -> None:
        self._queue: asyncio.Queue[T | _End] = asyncio.Queue()
        self._ended = False

    def put(self, item: T) -> None:
        if self._queue.qsize() >= MAX_BACKLOG:
            self.end(Refusal(Code.STREAM_LAGGED, f"the reader fell {MAX_BACKLOG} messages behind; subscribe again"))
        if not self._ended:
            self._queue.put_nowait(item)

    def end(self, error: Exception | None = None) -> None:
        if not self._ended:
            self._ended = True
            self._queue.put_nowait(_End(error or StopAsyncIteration()))

    def __aiter__(self) -> "Feed[T]":
        return self

    async def __anext__(self) -> T:
        item = await self._queue.get()
        if isinstance(item, _End):
            raise item.error
        return item


class Stopping(Exception):
    """The runtime is shutting down."""


class Feeds:
    """Every stream's feed, so that a shutdown can end them all."""

    def __init__(self) -> None:
        self._open: WeakSet[Feed[Any]] = WeakSet()
        self._closed = False

    def open(self) -> Feed[Any]:
        if self._closed:
            raise Stopping
        feed: Feed[Any] = Feed()
        self._open.add(feed)
        return feed

    def close(self) -> None:
        self._closed = True
        for feed in self._open:
            feed.end(Stopping())
