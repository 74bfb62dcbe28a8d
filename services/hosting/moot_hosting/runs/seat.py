"""One participant's place in a live run: its process and its output."""

import asyncio
import signal
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from moot_hosting.providers.contract import Handle, Placement, Provider
from moot_hosting.runs.journal import Journal
from moot_hosting.runs.output import Output
from moot_shared import tracing
from moot_shared.contracts.agent import Agent
from moot_shared.contracts.bootstrap import Bootstrap
from moot_shared.contracts.launch import Binding

if TYPE_CHECKING:
    from opentelemetry.trace import Span


class Seat:
    def __init__(self, binding: Binding, agent: Agent, placement: Placement, journal: Journal) -> None:
        self.binding = binding
        self.participant_id = binding.participant_id
        self.agent = agent
        self.ready = asyncio.Event()
        self.exit_code = journal.run.agents[placement.seat].exit_code
        self._placement = placement
        self._journal = journal
        self._output = Output()
        self._handle: Handle | None = None
        self._adopted = False
        self._span: Span | None = None

    def spawn(self, provider: Provider, bootstrap: Bootstrap) -> None:
        self._begin_span()
        bootstrap = replace(bootstrap, moot=replace(bootstrap.moot, traceparent=tracing.traceparent(self._span)))
        self._handle = provider.start(self._placement, msgspec.json.encode(bootstrap), self._output.add)

    def adopt(self, provider: Provider) -> None:
        if self.exit_code is None:
            self._begin_span()
        self._handle, self._adopted = provider.adopt(self._placement, self._output.add), True

    async def follow(self) -> int:
        """Record the process's start and end, and give its exit code."""
        assert self._handle is not None
        pid = await self._handle.started()
        if not self._adopted:
            self._journal.agent_started(self.participant_id, pid)
        return self._record_exit(await self._handle.exited())

    async def stop(self) -> None:
        if self._handle:
            self._record_exit(await self._handle.stop())
            self.save_output()

    async def leave(self) -> None:
        if self.exit_code is None:
            tracing.end(self._span, {})
        if self._handle:
            await self._handle.leave()

    def save_output(self) -> None:
        if self._output.unsaved:
            self._output.unsaved = False
            self._journal.log(self.participant_id, self._output.text())

    def describe_exit(self, circumstance: str = "") -> str:
        code = self.exit_code or 0
        ending = f"was killed ({signal.strsignal(-code)}, signal {-code})" if code < 0 else f"exited with code {code}"
        tail = self._output.tail()
        printed = f"Its last output:\n{tail}" if tail else "It printed nothing."
        return f"agent {self.participant_id} {ending}{circumstance}. {printed}"

    def _begin_span(self) -> None:
        attributes = {"moot.agent": self.agent.ref, "moot.framework": self.agent.framework}
        self._span = tracing.begin(f"agent {self.participant_id}", attributes)

    def _record_exit(self, code: int) -> int:
        if self.exit_code is None:
            self.exit_code = code
            tracing.end(self._span, {"process.exit.code": code}, "exit" if code else None)
            self._journal.agent_exited(self.participant_id, code)
        return self.exit_code
