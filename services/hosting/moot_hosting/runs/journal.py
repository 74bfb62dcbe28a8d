"""The one writer of a claimed run's record and events."""

import asyncio
from datetime import UTC, datetime

from msgspec.structs import replace

from moot_hosting import lifecycle
from moot_hosting.runs.output import redact_data
from moot_hosting.store.records import Claim
from moot_hosting.store.sqlite import SqliteStore
from moot_shared.contracts.run import ControlPlaneRun, Event, Outcome, Run, Status
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import MootError


def now() -> datetime:
    return datetime.now(UTC)


class Journal:
    def __init__(self, store: SqliteStore, claim: Claim) -> None:
        self._store = store
        self._claim = claim
        self._in_order = asyncio.Lock()
        self.run = claim.run
        self.transcript: list[Event] = []

    async def advance(self, status: Status) -> None:
        await self._step(lifecycle.advance(self.run, status, now()))

    async def finish(self, ending: Outcome | MootError) -> None:
        await self._step(lifecycle.finish(self.run, ending, now()))

    async def message(self, event: Event) -> None:
        event = replace(event, data=redact_data(event.data or {}))
        if event.type == "message":
            self.transcript.append(event)
        await self._write(event)

    async def note(self, kind: str, participant_id: str, data: JsonObject) -> None:
        await self._write(Event(lifecycle.UNNUMBERED, kind, now(), participant_id, data=redact_data(data)))

    async def registered(self, registered: ControlPlaneRun) -> None:
        event = Event(lifecycle.UNNUMBERED, "run.registered", now(), data={"controlPlaneRunId": registered.run_id})
        await self._step(lifecycle.Step(replace(self.run, control_plane_run=registered), event))

    async def degraded(self, service: str, reason: str) -> None:
        event = Event(lifecycle.UNNUMBERED, "run.degraded", now(), data={"service": service, "reason": reason})
        await self._step(lifecycle.Step(replace(self.run, degraded=[*self.run.degraded, service]), event))

    async def agent_started(self, participant_id: str, pid: int | None) -> None:
        await self._agent_changed("agent.started", participant_id, {"pid": pid}, pid=pid)

    async def agent_exited(self, participant_id: str, code: int) -> None:
        await self._agent_changed("agent.exited", participant_id, {"exitCode": code}, exit_code=code)

    async def log(self, participant_id: str, text: str) -> None:
        await self._store.put_log(self.run.run_id, participant_id, text)

    async def _agent_changed(self, kind: str, participant_id: str, data: JsonObject, **change: int | None) -> None:
        agents = [
            replace(each, **change) if each.participant_id == participant_id else each for each in self.run.agents
        ]
        event = Event(lifecycle.UNNUMBERED, kind, now(), participant_id, data=data)
        await self._step(lifecycle.Step(replace(self.run, agents=agents), event))

    async def _step(self, step: lifecycle.Step) -> None:
        self.run = step.run
        await self._write(step.event, step.run)

    async def _write(self, event: Event, run: Run | None = None) -> None:
        async with self._in_order:
            await self._store.write(self._claim, event, run)
