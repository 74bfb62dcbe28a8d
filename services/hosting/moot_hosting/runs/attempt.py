"""One claimed run, from its first token to its final status."""

import asyncio
import contextlib
import logging
import math
import time

from moot_hosting import lifecycle
from moot_hosting.macp.connection import CALL_SECONDS, CANCELLED, RESOLVED, Connection, Unreachable
from moot_hosting.macp.policies import ensure_policy, reserved_policy
from moot_hosting.runs import console
from moot_hosting.runs.bootstrap import Whereabouts, bootstrap
from moot_hosting.runs.crew import Crew
from moot_hosting.runs.ending import Ending
from moot_hosting.runs.facilities import Facilities
from moot_hosting.runs.grants import grant_channels
from moot_hosting.runs.journal import Journal
from moot_hosting.runs.observer import Observer
from moot_hosting.runs.post import Post
from moot_hosting.store.contract import patiently
from moot_hosting.store.mail import Mail, NoDecision, Ready, Resume, Suspend
from moot_hosting.store.records import Claim, Disowned
from moot_hosting.tokens.scopes import RunTokens, mint_for_run
from moot_shared import tracing
from moot_shared.contracts.bootstrap import Bootstrap, Undecided
from moot_shared.contracts.launch import Binding
from moot_shared.contracts.policy import Policy
from moot_shared.contracts.run import UNDECIDED, Outcome
from moot_shared.errors import Code, MootError

log = logging.getLogger(__name__)

_TOKEN_MARGIN_SECONDS = 60
_RECONNECT_SECONDS = 0.5


class Attempt:
    def __init__(self, facilities: Facilities, claim: Claim) -> None:
        self.claim = claim
        self._facilities = facilities
        self._plan = claim.plan
        self._journal = Journal(facilities.store, claim)
        self._ending = Ending()
        self._post = Post(facilities.store, self._journal)
        self._authority: tuple[Connection, str] | None = None  # for cancelling, once there may be a session
        self._observer: Observer | None = None
        self._recording: asyncio.Task[None] | None = None
        self._leaving = False  # the run goes on, in other hands
        start = claim.plan.launch.initiator.session_start
        longest_ms = facilities.settings.moot_start_timeout_ms + start.ttl_ms + (start.max_suspend_ms or 0)
        self._longest_seconds = math.ceil(longest_ms / 1000)
        self._crew = Crew(claim.plan, self._journal, self._ending, facilities.provider, self._longest_seconds)

    async def run(self) -> None:
        run = self.claim.run
        attributes = {"moot.run_id": run.run_id, "moot.scenario": run.scenario_ref}
        span = tracing.begin("run", attributes, run.traceparent or "", kind="CONSUMER")
        try:
            with tracing.within(span):
                await self._run()
        finally:
            run = self._journal.run
            failure = run.error.error_code.value if run.error and run.status == "failed" else None
            tracing.end(span, {"moot.status": run.status}, failure)

    async def _run(self) -> None:
        journal = self._journal
        async with journal.writing(self.disown):
            conducting = self._ending.start(self._conduct())
            try:
                ending = await self._ending.wait()
                conducting.cancel()
                await self._make_sure_of_claim()
                if not self._leaving:
                    ending = await self._close_session(ending)
            finally:
                await self._ending.stop_tasks()
                await (self._crew.leave() if self._leaving else self._crew.stop())
            if not self._leaving:
                await self._post.record_rest()
                journal.finish(ending)
        if self._leaving:
            await patiently(lambda: self._facilities.store.release(self.claim))
            log.info("run %s is left to another process", journal.run.run_id)

    def interrupt(self, reason: MootError) -> None:
        self._ending.settle(reason)

    def hand_over(self) -> None:
        """Where the agents can outlive this process, leave the run to another."""
        if self._can_change_hands and not self._ending.settled:
            self._leaving = True
            self.interrupt(MootError(Code.HOST_LOST, "it was handed over"))

    def disown(self, loss: Disowned) -> None:
        if loss.taken_over:
            self.hand_over()
        self.interrupt(MootError(Code.HOST_LOST, f"the run {loss}"))

    @property
    def _can_change_hands(self) -> bool:
        return self._facilities.provider.outlives_hosting and self._journal.run.status in ("running", "suspended")

    async def _make_sure_of_claim(self) -> None:
        """A holder that was frozen must not tear down what another has adopted meanwhile."""
        if self._can_change_hands and not self._leaving:
            self._leaving = True  # until the store says otherwise
            losses = await patiently(lambda: self._facilities.store.renew([self.claim]))
            self._leaving = any(loss.taken_over for loss in losses.values())

    async def _conduct(self) -> None:
        self._ending.start(self._outlast_no_token())
        await (self._begin() if self._journal.run.status == "queued" else self._take_over())
        if self._recording:
            await asyncio.shield(self._recording)
        await self._crew.let_leave()
        silent = ", ".join(lifecycle.unheard(self._journal.run, self._plan))
        overtaken = MootError(Code.RUN_TIMED_OUT, f"a commitment was made without {silent}, which never answered")
        self._ending.settle(self._decision() or overtaken)

    async def _begin(self) -> None:
        """No agent starts before the store has `starting` from this claim, so a run that is still queued has none."""
        if self.claim.cancel_reason:
            raise lifecycle.cancelled(self.claim.cancel_reason)
        self._journal.advance("starting")
        self._ending.start(self._post.follow(self._on_mail))
        seconds = self._facilities.settings.moot_start_timeout_ms / 1000
        try:
            async with asyncio.timeout(seconds):
                await self._start()
        except TimeoutError as error:
            message = f"{self._crew.lateness()} within {seconds:g} s (MOOT_START_TIMEOUT_MS)"
            raise MootError(Code.AGENT_ATTACH_FAILED, message) from error

    async def _take_over(self) -> None:
        """Go on with a run whose agents are still there. End any other, by what the runtime has to show."""
        journal, reason = self._journal, self.claim.cancel_reason
        self._crew.adopt()
        events = await patiently(lambda: self._facilities.store.events(journal.run.run_id))
        journal.transcript += [event for event in events if event.type == "message"]
        no_decision = await self._post.catch_up(events)
        if self._decision():
            return
        lost = lifecycle.cancelled(reason) if reason else MootError(Code.HOST_LOST, lifecycle.host_died(journal.run))
        goes_on = self._can_change_hands and not reason
        try:
            _, observer, policy = await self._connect()
        except MootError as error:
            raise error if goes_on else lost from None
        self._doubt(observer, policy)
        if no_decision:
            self._ending.start(observer.record())
            await self._end_undecided(no_decision.note)
            return
        if not goes_on or await observer.catch_up() == CANCELLED:  # by the last holder, for a cause that died with it
            raise lost
        journal.note("run.adopted", None, {})
        self._ending.start(observer.follow_news())
        self._ending.start(self._post.follow(self._on_mail))
        self._observe(observer)
        self._crew.mind(observer)

    async def _start(self) -> None:
        """Everything that can fail without an agent comes before the first agent."""
        facilities, crew = self._facilities, self._crew
        tokens, observer, policy = await self._connect()
        if facilities.store.shared and await observer.catch_up() is not None:
            self._doubt(observer, policy)
            raise MootError(Code.HOST_LOST, "the store lost the record of this run's start; start it again")
        self._ending.start(observer.follow_news())
        await facilities.provider.prepare(agent.imports for agent in self._plan.agents.values())
        await console.register(facilities, self._journal, self._plan)
        await self._spawn(policy, tokens)
        crew.mind(observer)

        await crew.initiator.ready.wait()
        if crew.initiator.agent.command:
            await observer.session_exists()
        self._observe(observer)
        await observer.has_seen()
        await console.await_binding(facilities, self._journal, self._plan)
        await crew.all_ready()
        self._journal.advance("running")  # which is what the agents are waiting for

    async def _connect(self) -> tuple[RunTokens, Observer, Policy]:
        """A runtime that is restarting must not cost the whole queue. A wrong address on a laptop is told at once."""
        facilities = self._facilities
        is_known = facilities.store.shared or facilities.runtime.has_answered
        deadline = time.monotonic() + (facilities.settings.moot_start_timeout_ms / 2000 if is_known else 0)
        while time.monotonic() < deadline:
            with contextlib.suppress(Unreachable):
                return await self._connect_once()
            await asyncio.sleep(_RECONNECT_SECONDS)
        return await self._connect_once()

    async def _connect_once(self) -> tuple[RunTokens, Observer, Policy]:
        tokens = await self._mint()
        connection = await self._facilities.runtime.connect(tokens.observer)
        policy = await self._policy(connection, tokens.registrar)
        self._authority = (connection, tokens.canceller)
        self._observer = Observer(connection, tokens.observer, self._journal)
        return tokens, self._observer, policy

    def _doubt(self, observer: Observer, policy: Policy) -> None:
        """Have a commitment confirmed, since nobody was watching. A reserved policy survives a restart."""
        observer.doubted = policy if self._plan.policy else None

    def _observe(self, observer: Observer) -> None:
        self._recording = self._ending.start(observer.record())
        self._ending.start(observer.poll_state())

    async def _mint(self) -> RunTokens:
        settings = self._facilities.settings
        seconds = max(self._longest_seconds + _TOKEN_MARGIN_SECONDS, settings.macp_auth_token_ttl_seconds)
        return await mint_for_run(self._facilities.minter, self._plan.launch, seconds, settings.macp_auth_scopes_json)

    async def _outlast_no_token(self) -> None:
        """Without `maxSuspendMs`, the runtime would let a session stay suspended for days."""
        await asyncio.sleep(self._longest_seconds + _TOKEN_MARGIN_SECONDS / 2)
        raise MootError(Code.RUN_TIMED_OUT, "the session stayed suspended past its tokens' life; set maxSuspendMs")

    async def _policy(self, connection: Connection, token: str) -> Policy:
        if self._plan.policy is None:
            return await reserved_policy(connection, self._journal.run.policy_id, token)
        register = self._facilities.settings.register_policies_on_launch
        return await ensure_policy(connection, self._plan.policy, token, register=register)

    async def _spawn(self, policy: Policy, tokens: RunTokens) -> None:
        run, runtime = self._journal.run, self._facilities.runtime
        channel_url = self._facilities.settings.channel_url
        where = Whereabouts(runtime.address, runtime.secure, runtime.root_certificates, channel_url)
        channels = await grant_channels(self._facilities.store, run)

        def tell(binding: Binding) -> Bootstrap:
            name = binding.participant_id
            return bootstrap(run, self._plan, binding, policy, where, tokens.agents[name], channels[name])

        await self._journal.stored()
        self._crew.spawn(tell)

    async def _on_mail(self, mail: Mail) -> None:
        match mail:
            case Ready(participant_id):
                self._crew.seats[participant_id].ready.set()
            case NoDecision(note):
                self._crew.dismissed = True
                self._ending.start(self._end_undecided(note))
            case Suspend() | Resume():
                await self._pause_or_resume(mail)

    async def _pause_or_resume(self, order: Suspend | Resume) -> None:
        """The status follows when the runtime reports the change. A session that has just ended refuses it."""
        if self._authority:
            connection, token = self._authority
            change = connection.suspend if isinstance(order, Suspend) else connection.resume
            await change(self._plan.launch.session_id, order.reason, token)

    async def _end_undecided(self, note: Undecided) -> None:
        if self._observer:
            await self._observer.has_seen(note.last_message_id)
            self._ending.settle(lifecycle.undecided(self._journal.run, self._journal.transcript, note))

    def _decision(self) -> Outcome | None:
        return lifecycle.decision(self._journal.run, self._plan, self._journal.transcript)

    async def _close_session(self, ending: Outcome | MootError) -> Outcome | MootError:
        """Leave no session open. Where a commitment got in before a cancel or a shutdown, the decision stands."""
        if decision := self._decision():
            return decision
        if self._authority is None:
            return ending
        connection, token = self._authority
        reason = UNDECIDED if isinstance(ending, Outcome) else ending.code.value
        overtaken = isinstance(ending, Outcome) or ending.code in (Code.RUN_CANCELLED, Code.HOST_LOST)
        with contextlib.suppress(MootError):  # the runtime may be the very thing that failed
            if connection.lost:
                await self._facilities.runtime.cancel_once(self._plan.launch.session_id, reason, token)
                return ending
            state = await connection.cancel(self._plan.launch.session_id, reason, token)
            if state == RESOLVED and overtaken and self._observer:
                await asyncio.wait(
                    [self._recording or self._ending.start(self._observer.record())], timeout=CALL_SECONDS
                )
                return self._decision() or ending
        return ending
