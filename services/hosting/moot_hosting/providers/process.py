"""Agents as local processes, each forked from a warm template into a process group and a folder of its own."""

import asyncio
import contextlib
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from moot_hosting.providers.contract import OnOutput, Placement
from moot_hosting.providers.template import Child, Template
from moot_shared.contracts.agent import Framework
from moot_shared.contracts.bootstrap import BOOTSTRAP_VARIABLE

TERM_SECONDS = 2

_INHERITED = (
    "RISK_DECIDER_SUSPEND_HOLD_MS",
    "PATH",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "PYTHONPATH",
    "LD_LIBRARY_PATH",
)
_MODULE_OF: dict[Framework, str] = {
    "custom": "moot_agent",
    "langchain": "langchain_core",
    "langgraph": "langgraph",
    "crewai": "crewai",
}


class AgentProcess:
    def __init__(self, template: Template, bootstrap: bytes, on_output: OnOutput) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=template.folder))
        self._on_output = on_output
        home, bootstrap_file, output = self._folder / "home", self._folder / "bootstrap.json", self._folder / "output"
        home.mkdir()
        bootstrap_file.touch(mode=0o600)
        bootstrap_file.write_bytes(bootstrap)
        os.mkfifo(output)
        self._output = os.open(output, os.O_RDONLY | os.O_NONBLOCK)
        own = {BOOTSTRAP_VARIABLE: str(bootstrap_file), "HOME": str(home), "TMPDIR": str(home)}
        self._child: Child = template.spawn(home, own, output)

    async def started(self) -> int | None:
        """The process id, or None where the template died first."""
        pid = await asyncio.shield(self._child.pid)
        asyncio.get_running_loop().add_reader(self._output, self._read)
        return pid

    async def exited(self) -> int:
        """The exit code, once everything that the agent printed has been handed over."""
        code = await asyncio.shield(self._child.exit_code)
        for _ in range(64):  # a pipe's worth, and no more: a daemon that left the group may still be writing
            if not self._read():
                break
        return code

    async def stop(self) -> int:
        if pid := await asyncio.shield(self._child.pid):
            for ending in (signal.SIGTERM, signal.SIGKILL):
                if not self._child.exit_code.done():
                    with contextlib.suppress(ProcessLookupError, PermissionError):
                        os.killpg(pid, ending)
                    await asyncio.wait([self._child.exit_code], timeout=TERM_SECONDS)
        code = await self.exited()
        asyncio.get_running_loop().remove_reader(self._output)
        os.close(self._output)
        await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)
        return code

    async def leave(self) -> None:
        await self.stop()

    def _read(self) -> bool:
        try:
            chunk = os.read(self._output, 65536)
        except BlockingIOError:
            return False
        if chunk:
            self._on_output(chunk)
        else:
            asyncio.get_running_loop().remove_reader(self._output)
        return bool(chunk)


class ProcessProvider:
    outlives_hosting = False
    leave_seconds = 1.0

    def __init__(self, folder: Path, *, fork: bool, inherited: Iterable[str]) -> None:
        self._folder = folder
        self._fork = fork and sys.platform == "linux"
        self._env = {name: os.environ[name] for name in (*_INHERITED, *inherited) if name in os.environ}
        self._templates: dict[Framework | None, Template] = {}

    def warm_installed(self) -> None:
        for framework, module in _MODULE_OF.items():
            if find_spec(module):
                self._template(framework)

    async def prepare(self, frameworks: Iterable[Framework]) -> None:
        """Wait for the templates, so that their imports use none of the session's time."""
        for template in [self._template(framework) for framework in frameworks]:
            await template.ready()

    def start(self, placement: Placement, bootstrap: bytes, on_output: OnOutput) -> AgentProcess:
        return AgentProcess(self._template(placement.framework), bootstrap, on_output)

    def adopt(self, placement: Placement, on_output: OnOutput) -> None:
        """Another process's agents died with it."""

    async def aclose(self) -> None:
        await asyncio.gather(*(template.aclose() for template in self._templates.values()))

    def _template(self, framework: Framework) -> Template:
        key = framework if self._fork else None
        if key not in self._templates or self._templates[key].dead:
            self._templates[key] = Template(Path(tempfile.mkdtemp(dir=self._folder)), key, self._env)
        return self._templates[key]
