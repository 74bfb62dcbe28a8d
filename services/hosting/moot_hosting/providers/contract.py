"""What a run needs from whatever gives its agents somewhere to run."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from moot_shared.contracts.agent import Framework

OnOutput = Callable[[bytes], None]


class Placement(NamedTuple):
    """One agent of one run. Any hosting process works out the same one, so it is enough to find the agent again."""

    run_id: str
    seat: int  # the position of the participant in the scenario
    framework: Framework
    seconds: int  # the longest that the run can last


class Handle(Protocol):
    """`started` and `exited` may be cancelled at any moment, and `stop` must still leave nothing behind."""

    async def started(self) -> int | None:
        """The process id, where there is one. Raises a MootError that says why the agent cannot be started."""

    async def exited(self) -> int:
        """The exit code, negative for a signal, once everything that the agent printed has been handed over."""

    async def stop(self) -> int:
        """End the agent and whatever it started, remove its secrets, and give its exit code."""

    async def leave(self) -> None:
        """Stop following the agent. One that can outlive hosting goes on, for another process to adopt."""


class Provider(Protocol):
    outlives_hosting: bool
    leave_seconds: float  # how long it takes to learn that an agent has exited

    async def prepare(self, frameworks: Iterable[Framework]) -> None:
        """Do now whatever would otherwise use the session's time."""

    def start(self, placement: Placement, bootstrap: bytes, on_output: OnOutput) -> Handle:
        """Returns at once. The agent is `python -m moot_agent`, with the bootstrap in a file that only it can read."""

    def adopt(self, placement: Placement, on_output: OnOutput) -> Handle | None:
        """The agent that another process started, with its output from the beginning. One that is gone has exited."""

    async def aclose(self) -> None: ...
