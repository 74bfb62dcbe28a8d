"""Hosting's end of a template process. `moot_agent.template` describes the lines that they exchange."""

import asyncio
import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import msgspec

from moot_shared.errors import Code, MootError


class _Answer(msgspec.Struct):
    ready: bool = False
    error: str | None = None
    id: int = 0
    pid: int | None = None
    exit: int | None = None


class Child:
    def __init__(self) -> None:
        self.pid: asyncio.Future[int | None] = asyncio.Future()
        self.exit_code: asyncio.Future[int] = asyncio.Future()


class Template:
    def __init__(self, folder: Path, framework: str | None, env: dict[str, str]) -> None:
        self.folder = folder
        self.dead = False
        self._ids = itertools.count(1)
        self._children: dict[int, Child] = {}
        self._requests: asyncio.Queue[bytes] = asyncio.Queue()  # no longer than the agents of the live runs
        self._failure: asyncio.Future[str | None] = asyncio.Future()
        self._name = f"the {framework or 'plain'} template process"
        ours, theirs = socket.socketpair()
        with theirs, (folder / "log").open("wb") as log:
            # Started by exec, never by fork: hosting has open gRPC streams, which a forked child does not survive.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "moot_agent.template", str(folder), *filter(None, [framework])],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=log,
                cwd=folder,
                env=env | {"HOME": str(folder), "TMPDIR": str(folder), "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"},
                start_new_session=True,  # out of reach of the terminal's Ctrl-C, so that hosting decides the order
            )
        self._talking = asyncio.create_task(self._talk(ours))

    async def ready(self) -> None:
        if failure := await asyncio.shield(self._failure):
            raise MootError(Code.AGENT_ATTACH_FAILED, failure)

    def spawn(self, cwd: Path, env: dict[str, str], output: Path) -> Child:
        number = next(self._ids)
        child = self._children[number] = Child()
        request = {"id": number, "cwd": str(cwd), "env": env, "output": str(output)}
        self._requests.put_nowait(msgspec.json.encode(request) + b"\n")
        return child

    async def aclose(self) -> None:
        self._process.kill()
        await self._talking

    async def _talk(self, control: socket.socket) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=control)
        sending = asyncio.create_task(self._send(writer))
        with contextlib.suppress(ConnectionError):
            async for line in reader:
                self._receive(msgspec.json.decode(line, type=_Answer))
        sending.cancel()
        writer.close()
        self._bury()
        await asyncio.to_thread(self._process.wait)
        shutil.rmtree(self.folder, ignore_errors=True)

    async def _send(self, writer: asyncio.StreamWriter) -> None:
        while True:
            writer.write(await self._requests.get())

    def _receive(self, answer: _Answer) -> None:
        if answer.pid is not None:
            self._children[answer.id].pid.set_result(answer.pid)
        elif answer.exit is not None:
            self._children.pop(answer.id).exit_code.set_result(answer.exit)
        else:
            self.dead = not answer.ready
            self._failure.set_result(answer.error)

    def _bury(self) -> None:
        self.dead = True
        if not self._failure.done():
            log = self.folder / "log"
            last = log.read_text(errors="replace")[-500:].strip() if log.exists() else ""
            self._failure.set_result(f"{self._name} ended while it was starting: {last or 'it printed nothing'}")
        for child in self._children.values():
            if not child.pid.done():
                child.pid.set_result(None)
            elif pid := child.pid.result():
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(pid, signal.SIGKILL)
            child.exit_code.set_result(-signal.SIGKILL)
        self._children.clear()
