"""A run's agents, and what it means when one of them leaves."""

import asyncio
from collections.abc import Callable

from moot_hosting import lifecycle
from moot_hosting.providers.contract import Placement, Provider
from moot_hosting.runs.ending import Ending
from moot_hosting.runs.journal import Journal
from moot_hosting.runs.observer import Observer
from moot_hosting.runs.seat import Seat
from moot_shared.contracts.bootstrap import Bootstrap
from moot_shared.contracts.launch import Binding, Plan
from moot_shared.errors import Code, MootError

RUNTIME_LOST_EXIT_CODE = 75  # the kit's way of saying that the fault was not the agent's
_CATCH_UP_SECONDS = 1  # for the transcript and the mail to show what an agent sent just before it exited
_SAVE_OUTPUT_SECONDS = 0.5


class Crew:
    def __init__(self, plan: Plan, journal: Journal, ending: Ending, provider: Provider, seconds: int) -> None:
        self._provider = provider
        self._plan = plan
        self._journal = journal
        self._ending = ending
        self._exits: dict[Seat, asyncio.Task[None]] = {}
        self.seats: dict[str, Seat] = {}
        for number, binding in enumerate(plan.launch.participant_bindings):
            agent = plan.agents[binding.agent_ref]
            placement = Placement(journal.run.run_id, number, agent.imports, seconds)
            self.seats[binding.participant_id] = Seat(binding, agent, placement, journal)
        self.initiator = self.seats[plan.launch.initiator.participant_id]
        self.dismissed = False  # once nothing can be committed, any agent may leave

    def spawn(self, tell: Callable[[Binding], Bootstrap]) -> None:
        for seat in sorted(self.seats.values(), key=lambda seat: seat is not self.initiator):
            seat.spawn(self._provider, tell(seat.binding))

    def adopt(self) -> None:
        for seat in self.seats.values():
            seat.adopt(self._provider)

    def mind(self, observer: Observer) -> None:
        self._exits = {seat: self._ending.start(self._mind(seat, observer)) for seat in self.seats.values()}
        self._ending.start(self._save_output())

    async def all_ready(self) -> None:
        for seat in self.seats.values():
            await seat.ready.wait()

    def lateness(self) -> str:
        late = ", ".join(name for name, seat in self.seats.items() if not seat.ready.is_set())
        return f"{late} did not become ready" if late else f"{self.initiator.participant_id} started no session"

    async def let_leave(self) -> None:
        """Kit agents leave once they see the Commitment. One that was overtaken gets the session's time to finish."""
        if on_kit := [task for seat, task in self._exits.items() if not seat.agent.command]:
            overtaken = lifecycle.unheard(self._journal.run, self._plan)
            ttl_seconds = self._plan.launch.initiator.session_start.ttl_ms / 1000
            await asyncio.wait(on_kit, timeout=ttl_seconds if overtaken else self._provider.leave_seconds)

    async def stop(self) -> None:
        await asyncio.gather(*(seat.stop() for seat in self.seats.values()))

    async def leave(self) -> None:
        await asyncio.gather(*(seat.leave() for seat in self.seats.values()))

    async def _mind(self, seat: Seat, observer: Observer) -> None:
        """An agent that crashes, or leaves with its part unplayed, fails the run."""
        code = await seat.follow()
        if code == RUNTIME_LOST_EXIT_CODE and not seat.agent.command:
            raise MootError(Code.RUNTIME_UNAVAILABLE, seat.describe_exit(" when it lost the runtime"))
        committed = lifecycle.committed(self._journal.run, self._journal.transcript)
        if code != 0 and not (seat.agent.command and committed):
            raise self._blame(seat)
        self._ending.start(self._check_part_played(seat, observer))

    async def _check_part_played(self, seat: Seat, observer: Observer) -> None:
        """Kit agents stay to the end. A `command` other than the initiator may leave once it has had its say."""
        await asyncio.sleep(_CATCH_UP_SECONDS)
        if await observer.has_ended() or self.dismissed:
            return
        may_leave = seat.agent.command and seat is not self.initiator
        if not (may_leave and lifecycle.has_had_say(self._journal.run, self._journal.transcript, seat.participant_id)):
            raise self._blame(seat, " before a decision was made")

    def _blame(self, seat: Seat, circumstance: str = "") -> MootError:
        if self._journal.run.status == "starting":
            return MootError(Code.AGENT_ATTACH_FAILED, seat.describe_exit(" before the session began"))
        return MootError(Code.AGENT_FAILED, seat.describe_exit(circumstance))

    async def _save_output(self) -> None:
        while True:
            await asyncio.sleep(_SAVE_OUTPUT_SECONDS)
            for seat in self.seats.values():
                seat.save_output()
