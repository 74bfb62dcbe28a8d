"""A command as a process: its event loop, its signals and its exit code."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, Concatenate, NoReturn, ParamSpec

import uvloop

from moot_cli.terminal import show_error
from moot_shared.errors import Code, MootError

P = ParamSpec("P")

FINE, BAD_INPUT, FAILED = 0, 2, 3
_PATIENCE = 3  # signals, so that a nervous double Ctrl-C does not cut the clean-up short

Stop = asyncio.Future[int]
"""Done, with the signal's number, once the process has been asked to stop."""


def execute(
    command: Callable[Concatenate[Stop, P], Coroutine[Any, Any, int]], /, *args: P.args, **kwargs: P.kwargs
) -> NoReturn:
    async def main() -> int:
        return await command(_stop_on_signals(), *args, **kwargs)

    # gRPC's C core would otherwise write to stderr about every connection that closes. It reads this on import.
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    # A snapshot is millions of objects and no garbage. Walking them as often as the default does dominates a reload.
    gc.set_threshold(10_000, 10, 100)
    with reported():
        sys.exit(uvloop.run(main()))


@contextmanager
def reported() -> Iterator[None]:
    """Ends the process with the message and the exit code of any failure that a user can act on."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except MootError as error:
        show_error(error)
        theirs = error.code is Code.INVALID_CONFIG or (error.code.status < 500 and error.code is not Code.QUEUE_FULL)
        sys.exit(BAD_INPUT if theirs else FAILED)


async def interruptible(stop: Stop, work: Coroutine[Any, Any, int]) -> int:
    """A signal cancels this work alone, so that the stack around it is still there while it cleans up."""
    task = asyncio.create_task(work)
    await asyncio.wait([task, stop], return_when=asyncio.FIRST_COMPLETED)
    task.cancel()
    await asyncio.wait([task])
    return 128 + stop.result() if task.cancelled() else task.result()


def _stop_on_signals() -> Stop:
    loop = asyncio.get_running_loop()
    stop: Stop = loop.create_future()
    received = []

    def receive(number: signal.Signals) -> None:
        received.append(number)
        if not stop.done():
            stop.set_result(number)
        elif len(received) >= _PATIENCE:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        loop.add_signal_handler(number, receive, number)
    return stop
