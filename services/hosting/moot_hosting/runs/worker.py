"""Takes queued runs into free slots, keeps their leases, passes cancellations on, and sees to orphans."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine

from moot_hosting import lifecycle
from moot_hosting.runs.attempt import Attempt
from moot_hosting.runs.facilities import Facilities
from moot_hosting.runs.journal import Journal
from moot_hosting.settings import MOST_LIVE_RUNS
from moot_hosting.store.contract import QUEUE, patiently
from moot_hosting.store.records import Claim, Disowned, StoreUnavailable
from moot_hosting.tokens.scopes import mint_canceller
from moot_shared.correlation import correlation_id, current_run
from moot_shared.errors import Code, MootError

log = logging.getLogger(__name__)

_ORPHAN_SECONDS = 0.5
_PRUNE_SECONDS = 60
_WIND_UP_SECONDS = 15  # for stopping agents and storing the last statuses
_STOPPED = "hosting was stopped before the run ended; start it again"


class Worker:
    def __init__(self, facilities: Facilities) -> None:
        self._facilities = facilities
        self._settings = facilities.settings
        self._store = facilities.store
        self._attempts: dict[str, Attempt] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self.draining = False

    @property
    def live_runs(self) -> int:
        return len(self._attempts)

    @contextlib.asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        if not self._store.shared:  # so that a command which starts its own stack lists them as they are
            await self._take_orphans()
        loops = [
            asyncio.create_task(self._follow_queue()),
            asyncio.create_task(_every(self._settings.moot_lease_ms / 5000, self._renew)),
            asyncio.create_task(_every(_ORPHAN_SECONDS, self._take_orphans)),
            asyncio.create_task(_every(min(_PRUNE_SECONDS, self._settings.retention_seconds), self._prune)),
        ]
        try:
            yield
        finally:
            await self.drain()
            for task in (*loops, *self._tasks):
                task.cancel()
            await asyncio.wait([*loops, *self._tasks])

    async def drain(self) -> None:
        """Take no more runs, and see the live ones ended or in other hands."""
        if not self.draining and self._attempts:
            log.info("draining %d live runs", len(self._attempts))
        deadline = time.monotonic() + (0 if self.draining else self._settings.drain_seconds)
        patience = 0 if self.draining else _WIND_UP_SECONDS
        self.draining = True
        while self._attempts and time.monotonic() < deadline:
            for attempt in self._attempts.values():
                attempt.hand_over()
            await asyncio.wait(self._tasks, timeout=0.1)
        for attempt in self._attempts.values():
            attempt.interrupt(MootError(Code.HOST_LOST, _STOPPED))
        while not self._store.shared and (claim := await self._store.claim()):
            await self._end_unattended(claim, _STOPPED)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=patience)

    def wake(self) -> None:
        self._store.wakeups.wake(QUEUE)

    async def _follow_queue(self) -> None:
        with self._store.wakeups.watch(QUEUE) as changed:
            while True:
                await _survive(self._pass_on_cancellations)
                await _survive(self._fill_slots)
                await changed()

    async def _fill_slots(self) -> None:
        while not self.draining and self.live_runs < self._settings.moot_run_slots:
            if (claim := await self._store.claim()) is None:
                return
            await self._attend(claim)

    async def _attend(self, claim: Claim) -> None:
        """The claim may have been on its way when draining began, or this process may have outslept its own lease."""
        if self.draining and self._store.shared:
            await self._store.release(claim)
            return
        if earlier := self._attempts.get(claim.run.run_id):
            earlier.disown(Disowned(taken_over=True))
        attempt = self._attempts[claim.run.run_id] = Attempt(self._facilities, claim)
        self._start(self._see_through(attempt))

    async def _see_through(self, attempt: Attempt) -> None:
        run = attempt.claim.run
        correlation_id.set(run.correlation_id)
        current_run.set(run.run_id)
        try:
            await attempt.run()
        except Disowned as error:
            log.warning("run %s %s", run.run_id, error)
        except Exception:
            log.exception("run %s could not be recorded", run.run_id)
            await _survive(lambda: self._store.release(attempt.claim))  # so that it is ended as an orphan
        finally:
            if self._attempts.get(run.run_id) is attempt:
                del self._attempts[run.run_id]
            self.wake()

    async def _renew(self) -> None:
        attempts = dict(self._attempts)
        for run_id, error in (await self._store.renew([each.claim for each in attempts.values()])).items():
            attempts[run_id].disown(error)

    async def _pass_on_cancellations(self) -> None:
        if requests := await self._store.cancel_requests():
            for run_id in requests.keys() & self._attempts.keys():
                self._attempts[run_id].interrupt(lifecycle.cancelled(requests[run_id]))
            for claim in await self._store.claim_cancelled():
                await self._end_unattended(claim, "it was cancelled")

    async def _take_orphans(self) -> None:
        await self._renew()  # after a stall of this process, its own runs would look like orphans
        for claim in [] if self.draining else await self._store.claim_orphans(max(0, MOST_LIVE_RUNS - self.live_runs)):
            if self._store.shared:
                log.warning("taking over run %s, which was %s", claim.run.run_id, claim.run.status)
                await self._attend(claim)
                continue
            # Another stack's run may be on another runtime, or on one that died with it.
            await self._end_unattended(claim, lifecycle.host_died(claim.run))
            if claim.run.status != "queued":
                self._start(self._cancel_session(claim))

    async def _end_unattended(self, claim: Claim, cause: str) -> None:
        """End a run that no attempt is minding. A commitment that was recorded in time still stands."""
        events = await patiently(lambda: self._store.events(claim.run.run_id))
        error = lifecycle.cancelled(claim.cancel_reason) if claim.cancel_reason else MootError(Code.HOST_LOST, cause)
        journal = Journal(self._store, claim)
        with contextlib.suppress(Disowned):
            async with journal.writing():
                journal.finish(lifecycle.decision(claim.run, claim.plan, events) or error)

    async def _cancel_session(self, claim: Claim) -> None:
        try:
            token = await mint_canceller(self._facilities.minter, claim.plan.launch, seconds=60)
            await self._facilities.runtime.cancel_once(claim.run.session_id, Code.HOST_LOST.value, token)
        except MootError as error:
            log.info("the session of run %s is left to expire: %s", claim.run.run_id, error)

    async def _prune(self) -> None:
        while await self._store.prune(self._settings.retention_seconds):  # noqa: ASYNC110
            await asyncio.sleep(0.01)

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        await _survive(chore)


async def _survive(chore: Callable[[], Awaitable[None]]) -> None:
    try:
        await chore()
    except StoreUnavailable:
        pass  # the store has logged it, and the chore comes round again
    except Exception:
        log.exception("the worker failed at a chore, and will try again")
