"""A run's concurrent tasks, and the first reason that any of them finds to end it."""

import asyncio
import logging
from collections.abc import Coroutine

from moot_shared.contracts.run import Outcome
from moot_shared.errors import Code, MootError

log = logging.getLogger(__name__)


class Ending:
    def __init__(self) -> None:
        self._first: asyncio.Future[Outcome | MootError] = asyncio.Future()
        self._tasks: set[asyncio.Task[None]] = set()

    def settle(self, ending: Outcome | MootError) -> None:
        if not self._first.done():
            self._first.set_result(ending)

    @property
    def settled(self) -> bool:
        return self._first.done()

    async def wait(self) -> Outcome | MootError:
        return await asyncio.shield(self._first)

    def start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        """Run the work alongside. An error that it raises ends the run."""
        task = asyncio.create_task(work)
        task.add_done_callback(self._collect)
        self._tasks.add(task)
        return task

    async def stop_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _collect(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        match None if task.cancelled() else task.exception():
            case MootError() as error:
                self.settle(error)
            case BaseException() as error:
                log.error("a run's task crashed", exc_info=error)
                self.settle(MootError(Code.INTERNAL_ERROR, f"hosting failed ({type(error).__name__}); see its log"))
