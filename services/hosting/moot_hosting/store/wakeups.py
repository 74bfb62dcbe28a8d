"""Waking the readers of a run when it changes."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator


class Wakeups:
    def __init__(self, poll_seconds: float) -> None:
        self._poll_seconds = poll_seconds  # for changes that another process makes
        self._readers: dict[str, set[asyncio.Event]] = {}

    @contextlib.contextmanager
    def watch(self, run_id: str) -> Iterator[Callable[[], Awaitable[None]]]:
        """Yields a wait that ends when the run may have changed since the last one ended."""
        woken = asyncio.Event()

        async def changed() -> None:
            timer = asyncio.get_running_loop().call_later(self._poll_seconds, woken.set)
            try:
                await woken.wait()
            finally:
                timer.cancel()
            woken.clear()

        readers = self._readers.setdefault(run_id, set())
        readers.add(woken)
        try:
            yield changed
        finally:
            readers.remove(woken)
            if not readers:
                del self._readers[run_id]

    def wake_all(self) -> None:
        for name in self._readers:
            self.wake(name)

    def wake(self, run_id: str) -> None:
        for woken in self._readers.get(run_id, ()):
            woken.set()
