"""A run's agents, and what it means when one of them leaves."""

import asyncio
from collections.abc import Callable

from moot_hosting import lifecycle
from moot_hosting.providers.process import ProcessProvider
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
    def __init__(self, plan: Plan, journal: Journal, ending: Ending) -> None:
        self._plan = plan
        self._journal = journal
        self._ending = ending
        self._exits: dict[Seat, asyncio.Task[None]] = {}
        seats = [Seat(each, plan.agents[each.agent_ref], journal) for each in plan.launch.participant_bindings]
        self.seats = {seat.participant_id: seat for seat in seats}
        self.initiator = self.seats[plan.launch.initiator.participant_id]
        self.dismissed = False  # once nothing can be committed, any agent may leave

    def spawn(self, provider: ProcessProvider, tell: Callable[[Binding], Bootstrap], observer: Observer) -> None:
        for seat in sorted(self.seats.values(), key=lambda seat: seat is not self.initiator):
            seat.spawn(provider, tell(seat.binding))
            self._exits[seat] = self._ending.start(self._mind(seat, observer))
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
            await asyncio.wait(on_kit, timeout=ttl_seconds if overtaken else _CATCH_UP_SECONDS)

    async def stop(self) -> None:
        """Every agent is stopped, even where the store fails for one of them."""
        results = await asyncio.gather(*(seat.stop() for seat in self.seats.values()), return_exceptions=True)
        for failure in filter(None, results):
            raise failure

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
                await seat.save_output()
