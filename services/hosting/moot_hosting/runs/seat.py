"""One participant's place in a live run: its process and its output."""

import asyncio
import signal

import msgspec

from moot_hosting.providers.process import AgentProcess, ProcessProvider
from moot_hosting.runs.journal import Journal
from moot_hosting.runs.output import Output
from moot_shared.contracts.agent import Agent
from moot_shared.contracts.bootstrap import Bootstrap
from moot_shared.contracts.launch import Binding


class Seat:
    def __init__(self, binding: Binding, agent: Agent, journal: Journal) -> None:
        self.binding = binding
        self.participant_id = binding.participant_id
        self.agent = agent
        self.ready = asyncio.Event()
        self.exit_code: int | None = None
        self._journal = journal
        self._output = Output()
        self._process: AgentProcess | None = None

    def spawn(self, provider: ProcessProvider, bootstrap: Bootstrap) -> None:
        self._process = provider.start(self.agent.imports, msgspec.json.encode(bootstrap), self._output.add)

    async def follow(self) -> int:
        """Record the process's start and end, and give its exit code."""
        assert self._process is not None
        await self._journal.agent_started(self.participant_id, await self._process.started())
        return await self._record_exit(await self._process.exited())

    async def stop(self) -> None:
        if self._process:
            await self._record_exit(await self._process.stop())
            await self.save_output()

    async def save_output(self) -> None:
        if self._output.unsaved:
            self._output.unsaved = False
            await self._journal.log(self.participant_id, self._output.text())

    def describe_exit(self, circumstance: str = "") -> str:
        code = self.exit_code or 0
        ending = f"was killed ({signal.strsignal(-code)}, signal {-code})" if code < 0 else f"exited with code {code}"
        tail = self._output.tail()
        printed = f"Its last output:\n{tail}" if tail else "It printed nothing."
        return f"agent {self.participant_id} {ending}{circumstance}. {printed}"

    async def _record_exit(self, code: int) -> int:
        if self.exit_code is None:
            self.exit_code = code
            await self._journal.agent_exited(self.participant_id, code)
        return code
