"""The one writer of a claimed run's record and events.

Writes queue up behind the run and go to the store in order, so an outage of the store neither holds up the minding of
the agents nor loses what happened meanwhile.
"""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from moot_hosting import lifecycle, metrics
from moot_hosting.runs.output import redact_data
from moot_hosting.store.contract import Store, patiently
from moot_hosting.store.records import Claim, Disowned
from moot_shared.contracts.run import ControlPlaneRun, Event, Outcome, Run, Status
from moot_shared.contracts.wire import JsonObject
from moot_shared.correlation import correlation_id, current_run
from moot_shared.errors import MootError

log = logging.getLogger(__name__)


def now() -> datetime:
    return datetime.now(UTC)


class Journal:
    def __init__(self, store: Store, claim: Claim) -> None:
        self._store = store
        self._claim = claim
        self._unwritten: deque[tuple[Event, Run | None]] = deque()
        self._logs: dict[str, str] = {}
        self._work = asyncio.Event()
        self._idle = asyncio.Event()
        self._closing = False
        self.run = claim.run
        self.transcript: list[Event] = []

    @contextlib.asynccontextmanager
    async def writing(self, on_disowned: Callable[[Disowned], None] = lambda _: None) -> AsyncIterator[None]:
        """Leaving waits until everything is stored, and raises Disowned where it never can be."""
        writer = asyncio.create_task(self._write_all(on_disowned))
        try:
            yield
            self._closing = True
            self._work.set()
            await writer
        finally:
            writer.cancel()

    async def stored(self) -> None:
        """Returns once the store has accepted everything so far."""
        await self._idle.wait()

    def advance(self, status: Status) -> None:
        self._step(lifecycle.advance(self.run, status, now()))

    def finish(self, ending: Outcome | MootError) -> None:
        self._step(lifecycle.finish(self.run, ending, now()))

    def message(self, event: Event) -> None:
        event = replace(event, data=redact_data(event.data or {}))
        if event.type == "message":
            self.transcript.append(event)
        self._queue(event)

    def note(self, kind: str, participant_id: str | None, data: JsonObject) -> None:
        self._queue(Event(lifecycle.UNNUMBERED, kind, now(), participant_id, data=redact_data(data)))

    def registered(self, registered: ControlPlaneRun) -> None:
        event = Event(lifecycle.UNNUMBERED, "run.registered", now(), data={"controlPlaneRunId": registered.run_id})
        self._step(lifecycle.Step(replace(self.run, control_plane_run=registered), event))

    def degraded(self, service: str, reason: str) -> None:
        event = Event(lifecycle.UNNUMBERED, "run.degraded", now(), data={"service": service, "reason": reason})
        self._step(lifecycle.Step(replace(self.run, degraded=[*self.run.degraded, service]), event))

    def agent_started(self, participant_id: str, pid: int | None) -> None:
        self._agent_changed("agent.started", participant_id, {"pid": pid}, pid=pid)

    def agent_exited(self, participant_id: str, code: int) -> None:
        self._agent_changed("agent.exited", participant_id, {"exitCode": code}, exit_code=code)

    def log(self, participant_id: str, text: str) -> None:
        self._logs[participant_id] = text
        self._work.set()

    def _agent_changed(self, kind: str, participant_id: str, data: JsonObject, **change: int | None) -> None:
        agents = [
            replace(each, **change) if each.participant_id == participant_id else each for each in self.run.agents
        ]
        event = Event(lifecycle.UNNUMBERED, kind, now(), participant_id, data=data)
        self._step(lifecycle.Step(replace(self.run, agents=agents), event))

    def _step(self, step: lifecycle.Step) -> None:
        self.run = step.run
        self._queue(step.event, step.run)

    def _queue(self, event: Event, run: Run | None = None) -> None:
        self._unwritten.append((event, run))
        self._idle.clear()
        self._work.set()

    async def _write_all(self, on_disowned: Callable[[Disowned], None]) -> None:
        """Logs go first, so that whoever sees the final status finds them whole."""
        correlation_id.set(self.run.correlation_id)
        current_run.set(self.run.run_id)
        serial = 0
        try:
            while self._logs or self._unwritten or not self._closing:
                if self._logs:
                    await patiently(partial(self._store.put_log, self._claim, *self._logs.popitem()))
                elif self._unwritten:
                    serial += 1
                    event, run = self._unwritten.popleft()
                    await patiently(partial(self._store.write, self._claim, serial, event, run))
                    _announce(event)
                else:
                    self._idle.set()
                    await self._work.wait()
                    self._work.clear()
        except Disowned as error:
            on_disowned(error)
            raise


def _announce(stored: Event) -> None:
    """The error's message stays out of the log: it quotes what agents printed, and is in the record."""
    metrics.count(stored)
    if run := stored.run:
        level = logging.WARNING if run.status == "failed" else logging.INFO
        log.log(level, "run %s %s%s", run.run_id, run.status, f": {run.error.error_code}" if run.error else "")
