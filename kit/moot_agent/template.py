"""The warm process that agents are forked from: `python -m moot_agent.template FOLDER [FRAMEWORK]`.

It only imports. A process that has opened a gRPC channel or run a crew cannot be forked safely, so no pack code and
no warm-up run ever executes here. Without a framework it imports nothing, and each agent is a fresh interpreter.

Hosting writes one JSON line per agent to standard input: {"id", "cwd", "env", "output"}. The answers are JSON lines:
{"ready": true} or {"error"} once, then {"id", "pid"} and {"id", "exit"} for each agent.

Standard input is also the lifeline. Only hosting holds its other end, so however hosting dies, this process sees the
end of the file, kills every agent's process group and removes FOLDER with the token files in it.
"""

import contextlib
import fcntl
import gc
import json
import os
import select
import shutil
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn


class _Template:
    def __init__(self) -> None:
        # Frameworks print and read as they please, so the control pipes move off the standard descriptors.
        self._requests, self._answers = os.dup(0), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._wakeups, self._waker = os.pipe()
        self._agents: dict[int, int] = {}  # hosting's id, by process id
        self._tethers: dict[int, int] = {}  # the write end of each agent's tether, by hosting's id
        self._live: Callable[[], int] = _exec_interpreter

    def warm(self, framework: str) -> None:
        from moot_agent import frameworks, process

        frameworks.preload(framework)
        if len(os.listdir("/proc/self/task")) == 1:  # a second thread's locks would be held for ever in a child
            self._live = process.main
        gc.freeze()

    def serve(self) -> None:
        os.set_blocking(self._waker, False)
        signal.set_wakeup_fd(self._waker)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.answer(ready=True)
        pending = b""
        while True:
            readable, _, _ = select.select([self._requests, self._wakeups], [], [])
            if self._wakeups in readable:
                os.read(self._wakeups, 4096)
                self._reap()
            if self._requests in readable:
                if not (received := os.read(self._requests, 65536)):
                    return
                *lines, pending = (pending + received).split(b"\n")
                for line in lines:
                    self._spawn(json.loads(line))

    def answer(self, **fields: object) -> None:
        os.write(self._answers, json.dumps(fields).encode() + b"\n")

    def kill_agents(self) -> None:
        for pid in self._agents:
            _kill_group(pid)
        for pid in self._agents:
            os.waitpid(pid, 0)

    def _spawn(self, request: dict[str, Any]) -> None:
        output = os.open(request["output"], os.O_WRONLY | os.O_NONBLOCK)
        os.set_blocking(output, True)
        tether, self._tethers[request["id"]] = os.pipe()
        if (pid := os.fork()) == 0:
            self._become_agent(request, output, tether)
        os.close(output)
        os.close(tether)
        self._agents[pid] = request["id"]
        with contextlib.suppress(OSError):  # set on both sides, so that the group exists whichever runs first
            os.setpgid(pid, pid)
        self.answer(id=request["id"], pid=pid)

    def _become_agent(self, request: dict[str, Any], output: int, tether: int) -> NoReturn:
        code = 1
        try:
            os.setpgid(0, 0)
            _die_with(tether)
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.dup2(output, 1)
            os.dup2(output, 2)
            for descriptor in (
                output,
                self._requests,
                self._answers,
                self._wakeups,
                self._waker,
                *self._tethers.values(),
            ):
                os.close(descriptor)
            os.chdir(request["cwd"])
            os.environ.update(request["env"])
            code = self._live()
        except SystemExit as stop:
            code = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)  # an orderly interpreter exit costs more than the agent's whole work; output is unbuffered

    def _reap(self) -> None:
        while self._agents:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                return
            _kill_group(pid)  # whatever the agent started ends with it
            os.close(self._tethers.pop(self._agents[pid]))
            self.answer(id=self._agents.pop(pid), exit=os.waitstatus_to_exitcode(status))


def _die_with(tether: int) -> None:
    """Has the kernel kill this process group when the pipe closes: for when hosting and template die together."""
    if sys.platform == "linux":
        os.set_inheritable(tether, True)
        fcntl.fcntl(tether, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(tether, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(tether, fcntl.F_SETFL, os.O_ASYNC)


def _exec_interpreter() -> int:
    os.execv(sys.executable, [sys.executable, "-P", "-m", "moot_agent"])


def _kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def main(folder: str, framework: str | None = None) -> None:
    template = _Template()
    try:
        try:
            if framework:
                template.warm(framework)
        except Exception as error:
            template.answer(error=str(error))
        else:
            template.serve()
    finally:
        template.kill_agents()
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
