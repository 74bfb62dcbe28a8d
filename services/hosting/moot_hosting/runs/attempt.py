"""One claimed run, from its first token to its final status."""

import asyncio
import contextlib
import logging
import math

from moot_hosting import lifecycle
from moot_hosting.macp.connection import CALL_SECONDS, RESOLVED, Connection
from moot_hosting.macp.policies import ensure_policy, reserved_policy
from moot_hosting.runs import console
from moot_hosting.runs.bootstrap import Whereabouts, bootstrap
from moot_hosting.runs.ending import Ending
from moot_hosting.runs.facilities import Facilities
from moot_hosting.runs.journal import Journal
from moot_hosting.runs.observer import Observer
from moot_hosting.runs.output import Secrets
from moot_hosting.runs.seat import Seat
from moot_hosting.store.records import Claim
from moot_hosting.tokens.scopes import RunTokens, mint_for_run
from moot_shared.contracts.bootstrap import Note, Undecided
from moot_shared.contracts.policy import Policy
from moot_shared.contracts.run import UNDECIDED, Outcome
from moot_shared.errors import Code, MootError

log = logging.getLogger(__name__)

RUNTIME_LOST_EXIT_CODE = 75  # the kit's way of saying that the fault was not the agent's
_CATCH_UP_SECONDS = 1  # for the transcript to show what an agent sent just before it exited
_SAVE_OUTPUT_SECONDS = 0.5
_TOKEN_MARGIN_SECONDS = 60


class Attempt:
    def __init__(self, facilities: Facilities, claim: Claim) -> None:
        self._facilities = facilities
        self._plan = claim.plan
        self._journal = Journal(facilities.store, claim)
        self._ending = Ending()
        self._exits: dict[Seat, asyncio.Task[None]] = {}
        self._canceller: tuple[Connection, str] | None = None
        self._observer: Observer | None = None
        self._undecided = False
        self._recording: asyncio.Task[None] | None = None
        launch = claim.plan.launch
        self.seats = [
            Seat(each, claim.plan.agents[each.agent_ref], self._journal) for each in launch.participant_bindings
        ]
        self._initiator = next(seat for seat in self.seats if seat.participant_id == launch.initiator.participant_id)

    async def run(self) -> None:
        conducting = self._ending.start(self._conduct())
        ending = await self._ending.wait()
        conducting.cancel()
        try:
            ending = await self._close_session(ending)
        finally:
            await self._ending.stop_tasks()
            stopped = await asyncio.gather(*(seat.stop() for seat in self.seats), return_exceptions=True)
        for failure in filter(None, stopped):
            raise failure
        await self._journal.finish(ending)
        log.info("run %s %s", self._journal.run.run_id, self._journal.run.status)

    def interrupt(self, reason: MootError) -> None:
        self._ending.settle(reason)

    async def take_note(self, seat: Seat, note: Note) -> None:
        if not isinstance(note, Undecided):
            await self._journal.note(
                "agent.backoff", seat.participant_id, {"reason": note.reason, "seconds": note.seconds}
            )
        elif self._observer and (seat is self._initiator or not (seat.agent.command or self._initiator.agent.command)):
            self._undecided = True
            self._ending.start(self._end_undecided(self._observer, note))
        else:
            raise MootError(Code.FORBIDDEN, "only an agent that may commit can declare a run undecided")

    async def _conduct(self) -> None:
        await self._journal.advance("starting")
        seconds = self._facilities.settings.moot_start_timeout_ms / 1000
        try:
            async with asyncio.timeout(seconds):
                recording = await self._start()
        except TimeoutError as error:
            late = ", ".join(seat.participant_id for seat in self.seats if not seat.ready.is_set())
            cause = f"{late} did not become ready" if late else f"{self._initiator.participant_id} started no session"
            raise MootError(
                Code.AGENT_ATTACH_FAILED, f"{cause} within {seconds:g} s (MOOT_START_TIMEOUT_MS)"
            ) from error
        await asyncio.shield(recording)
        await self._let_agents_leave()
        silent = ", ".join(lifecycle.unheard(self._journal.run, self._plan))
        overtaken = MootError(Code.RUN_TIMED_OUT, f"a commitment was made without {silent}, which never answered")
        self._ending.settle(self._decision() or overtaken)

    async def _start(self) -> asyncio.Task[None]:
        """Everything that can fail without an agent comes before the first agent."""
        facilities = self._facilities
        tokens = await self._mint()
        connection = await facilities.runtime.connect(tokens.observer)
        secrets = Secrets([*tokens.agents.values(), *(seat.channel_token for seat in self.seats)])
        observer = self._observer = Observer(connection, tokens.observer, self._journal, secrets)
        self._ending.start(observer.follow_state())
        policy = await self._policy(connection, tokens.registrar)
        await facilities.provider.prepare(seat.agent.imports for seat in self.seats)
        await console.register(facilities, self._journal, self._plan)
        self._canceller = (connection, tokens.canceller)
        self._spawn(policy, tokens, secrets)

        await self._initiator.ready.wait()
        if self._initiator.agent.command:  # it sends SessionStart only once it is let go
            await self._all_ready()
            self._initiator.released.set()
            await observer.session_exists()
        recording = self._recording = self._ending.start(observer.record())
        self._ending.start(observer.poll_state())
        await observer.has_seen()
        await console.await_binding(facilities, self._journal, self._plan)
        await self._all_ready()
        await self._journal.advance("running")
        for seat in self.seats:
            seat.released.set()
        return recording

    async def _mint(self) -> RunTokens:
        settings, launch = self._facilities.settings, self._plan.launch
        start = launch.initiator.session_start
        longest_ms = settings.moot_start_timeout_ms + start.ttl_ms + (start.max_suspend_ms or 0)
        seconds = max(math.ceil(longest_ms / 1000) + _TOKEN_MARGIN_SECONDS, settings.macp_auth_token_ttl_seconds)
        return await mint_for_run(self._facilities.minter, launch, seconds, settings.macp_auth_scopes_json)

    async def _policy(self, connection: Connection, token: str) -> Policy:
        if self._plan.policy is None:
            return await reserved_policy(connection, self._journal.run.policy_id, token)
        register = self._facilities.settings.register_policies_on_launch
        return await ensure_policy(connection, self._plan.policy, token, register=register)

    def _spawn(self, policy: Policy, tokens: RunTokens, secrets: Secrets) -> None:
        settings, runtime = self._facilities.settings, self._facilities.runtime
        where = Whereabouts(runtime.address, runtime.secure, runtime.root_certificates, settings.channel_url)
        for seat in sorted(self.seats, key=lambda seat: seat is not self._initiator):
            token = tokens.agents[seat.participant_id]
            told = bootstrap(self._journal.run, self._plan, seat.binding, policy, where, token, seat.channel_token)
            seat.spawn(self._facilities.provider, told, secrets)
            self._exits[seat] = self._ending.start(self._mind(seat))
        self._ending.start(self._save_output())

    async def _all_ready(self) -> None:
        for seat in self.seats:
            await seat.ready.wait()

    async def _mind(self, seat: Seat) -> None:
        """An agent that crashes, or leaves with its part unplayed, fails the run."""
        code = await seat.follow()
        if code == RUNTIME_LOST_EXIT_CODE and not seat.agent.command:
            raise MootError(Code.RUNTIME_UNAVAILABLE, seat.describe_exit(" when it lost the runtime"))
        if not seat.released.is_set():
            raise MootError(Code.AGENT_ATTACH_FAILED, seat.describe_exit(" before the session began"))
        if code != 0 and not (seat.agent.command and self._committed()):
            raise self._blame(seat)
        self._ending.start(self._check_part_played(seat))

    async def _check_part_played(self, seat: Seat) -> None:
        """Kit agents stay to the end. A `command` other than the initiator may leave once it has had its say."""
        await asyncio.sleep(_CATCH_UP_SECONDS)
        if self._undecided or self._observer is None or await self._observer.has_ended():
            return
        may_leave = seat.agent.command and seat is not self._initiator
        if not (may_leave and lifecycle.has_had_say(self._journal.run, self._journal.transcript, seat.participant_id)):
            raise self._blame(seat, " before a decision was made")

    def _blame(self, seat: Seat, circumstance: str = "") -> MootError:
        code = Code.AGENT_ATTACH_FAILED if self._journal.run.status == "starting" else Code.AGENT_FAILED
        return MootError(code, seat.describe_exit(circumstance))

    def _committed(self) -> bool:
        return lifecycle.committed(self._journal.run, self._journal.transcript) is not None

    def _decision(self) -> Outcome | None:
        return lifecycle.decision(self._journal.run, self._plan, self._journal.transcript)

    async def _let_agents_leave(self) -> None:
        """Kit agents leave once they see the Commitment. One that was overtaken gets the session's time to finish."""
        if on_kit := [task for seat, task in self._exits.items() if not seat.agent.command]:
            ttl_seconds = self._plan.launch.initiator.session_start.ttl_ms / 1000
            await asyncio.wait(on_kit, timeout=_CATCH_UP_SECONDS if self._decision() else ttl_seconds)

    async def _save_output(self) -> None:
        while True:
            await asyncio.sleep(_SAVE_OUTPUT_SECONDS)
            for seat in self.seats:
                await seat.save_output()

    async def _end_undecided(self, observer: Observer, note: Undecided) -> None:
        await observer.has_seen(note.last_message_id)
        self._ending.settle(lifecycle.undecided(self._journal.run, self._journal.transcript, note))

    async def _close_session(self, ending: Outcome | MootError) -> Outcome | MootError:
        """Leave no session open. Where a commitment got in before a cancel or a shutdown, the decision stands."""
        if self._canceller is None or (isinstance(ending, Outcome) and self._committed()):
            return ending
        connection, token = self._canceller
        reason = UNDECIDED if isinstance(ending, Outcome) else ending.code.value
        overtaken = isinstance(ending, Outcome) or ending.code in (Code.RUN_CANCELLED, Code.HOST_LOST)
        with contextlib.suppress(MootError):  # the runtime may be the very thing that failed
            state = await connection.cancel(self._plan.launch.session_id, reason, token)
            if state == RESOLVED and overtaken and self._recording:
                await asyncio.wait([self._recording], timeout=CALL_SECONDS)
                return self._decision() or ending
        return ending
