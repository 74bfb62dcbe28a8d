"""Takes queued runs into free slots, passes cancellations on, and ends the runs of dead processes."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Coroutine

from moot_hosting import lifecycle
from moot_hosting.runs.attempt import Attempt
from moot_hosting.runs.facilities import Facilities
from moot_hosting.runs.journal import Journal
from moot_hosting.store.records import Claim, Disowned
from moot_hosting.tokens.scopes import mint_canceller
from moot_shared.correlation import correlation_id
from moot_shared.errors import Code, MootError

log = logging.getLogger(__name__)

_QUEUE = "queue"  # the name under which the worker waits for wake-ups
_ORPHAN_SECONDS = 2


class Worker:
    def __init__(self, facilities: Facilities) -> None:
        self._facilities = facilities
        self._store = facilities.store
        self._attempts: dict[str, Attempt] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @contextlib.asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        await self._end_orphans()
        loop = asyncio.create_task(self._work())
        try:
            yield
        finally:
            loop.cancel()
            await asyncio.wait([loop])
            await self._shut_down()

    def wake(self) -> None:
        self._store.wakeups.wake(_QUEUE)

    async def _work(self) -> None:
        orphans_due = time.monotonic() + _ORPHAN_SECONDS
        with self._store.wakeups.watch(_QUEUE) as changed:
            while True:
                try:
                    await self._pass_on_cancellations()
                    await self._fill_slots()
                    if time.monotonic() > orphans_due:
                        orphans_due = time.monotonic() + _ORPHAN_SECONDS
                        await self._end_orphans()
                except Exception:
                    log.exception("the worker could not use the store, and will try again")
                await changed()

    async def _fill_slots(self) -> None:
        while len(self._attempts) < self._facilities.settings.moot_run_slots and (claim := await self._store.claim()):
            attempt = self._attempts[claim.run.run_id] = Attempt(self._facilities, claim)
            self._start(self._attend(claim, attempt))

    async def _attend(self, claim: Claim, attempt: Attempt) -> None:
        correlation_id.set(claim.run.correlation_id)
        try:
            await attempt.run()
        except Disowned:
            log.warning("run %s was taken over by another process", claim.run.run_id)
        except Exception:
            log.exception("run %s could not be recorded", claim.run.run_id)
        finally:
            del self._attempts[claim.run.run_id]
            self.wake()

    async def _pass_on_cancellations(self) -> None:
        for claim in await self._store.claim_cancelled():
            await self._end_unattended(claim, "it was cancelled")
        for run_id, reason in (await self._store.cancel_requests()).items():
            if attempt := self._attempts.get(run_id):
                attempt.interrupt(lifecycle.cancelled(reason))

    async def _end_orphans(self) -> None:
        for claim in await self._store.claim_orphans():
            await self._end_unattended(claim, f"hosting died while the run was {claim.run.status}; start it again")
            if claim.run.status != "queued":
                self._start(self._cancel_session(claim))

    async def _end_unattended(self, claim: Claim, cause: str) -> None:
        """End a run that no attempt is minding. A commitment that was recorded in time still stands."""
        outcome = lifecycle.decision(claim.run, claim.plan, await self._store.events(claim.run.run_id))
        error = lifecycle.cancelled(claim.cancel_reason) if claim.cancel_reason else MootError(Code.HOST_LOST, cause)
        await Journal(self._store, claim).finish(outcome or error)

    async def _cancel_session(self, claim: Claim) -> None:
        try:
            token = await mint_canceller(self._facilities.minter, claim.plan.launch, seconds=60)
            await self._facilities.runtime.cancel_once(claim.run.session_id, Code.HOST_LOST.value, token)
        except MootError as error:
            log.info("the session of run %s is left to expire: %s", claim.run.run_id, error)

    async def _shut_down(self) -> None:
        cause = "hosting was stopped before the run ended; start it again"
        for attempt in self._attempts.values():
            attempt.interrupt(MootError(Code.HOST_LOST, cause))
        while claim := await self._store.claim():
            await self._end_unattended(claim, cause)
        await asyncio.gather(*self._tasks)

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
