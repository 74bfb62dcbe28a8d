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
from moot_hosting.runs.crew import Crew
from moot_hosting.runs.ending import Ending
from moot_hosting.runs.facilities import Facilities
from moot_hosting.runs.grants import grant_channels
from moot_hosting.runs.journal import Journal
from moot_hosting.runs.observer import Observer
from moot_hosting.store.mail import NoDecision, Ready, Remark, Resume, Suspend, mailbox
from moot_hosting.store.records import Claim
from moot_hosting.tokens.scopes import RunTokens, mint_for_run
from moot_shared.contracts.bootstrap import Bootstrap, Undecided
from moot_shared.contracts.launch import Binding
from moot_shared.contracts.policy import Policy
from moot_shared.contracts.run import UNDECIDED, Outcome
from moot_shared.errors import Code, MootError

log = logging.getLogger(__name__)

_TOKEN_MARGIN_SECONDS = 60


class Attempt:
    def __init__(self, facilities: Facilities, claim: Claim) -> None:
        self._facilities = facilities
        self._plan = claim.plan
        self._journal = Journal(facilities.store, claim)
        self._ending = Ending()
        self._crew = Crew(claim.plan, self._journal, self._ending)
        self._authority: tuple[Connection, str] | None = None  # for cancelling, once there may be a session
        self._observer: Observer | None = None
        self._recording: asyncio.Task[None] | None = None
        self._mail_read = 0
        start = claim.plan.launch.initiator.session_start
        longest_ms = facilities.settings.moot_start_timeout_ms + start.ttl_ms + (start.max_suspend_ms or 0)
        self._longest_seconds = math.ceil(longest_ms / 1000)

    async def run(self) -> None:
        conducting = self._ending.start(self._conduct())
        self._ending.start(self._follow_mail())
        ending = await self._ending.wait()
        conducting.cancel()
        try:
            ending = await self._close_session(ending)
        finally:
            await self._ending.stop_tasks()
            await self._crew.stop()
        for mail in await self._facilities.store.mail(self._journal.run.run_id, self._mail_read):
            if isinstance(mail, Remark):
                await self._journal.note(mail.event_type, mail.participant_id, mail.data)
        await self._journal.finish(ending)
        log.info("run %s %s", self._journal.run.run_id, self._journal.run.status)

    def interrupt(self, reason: MootError) -> None:
        self._ending.settle(reason)

    async def _conduct(self) -> None:
        await self._journal.advance("starting")
        seconds = self._facilities.settings.moot_start_timeout_ms / 1000
        self._ending.start(self._outlast_no_token())
        try:
            async with asyncio.timeout(seconds):
                recording = await self._start()
        except TimeoutError as error:
            message = f"{self._crew.lateness()} within {seconds:g} s (MOOT_START_TIMEOUT_MS)"
            raise MootError(Code.AGENT_ATTACH_FAILED, message) from error
        await asyncio.shield(recording)
        await self._crew.let_leave()
        silent = ", ".join(lifecycle.unheard(self._journal.run, self._plan))
        overtaken = MootError(Code.RUN_TIMED_OUT, f"a commitment was made without {silent}, which never answered")
        self._ending.settle(self._decision() or overtaken)

    async def _start(self) -> asyncio.Task[None]:
        """Everything that can fail without an agent comes before the first agent."""
        facilities, crew = self._facilities, self._crew
        tokens = await self._mint()
        connection = await facilities.runtime.connect(tokens.observer)
        observer = self._observer = Observer(connection, tokens.observer, self._journal)
        self._ending.start(observer.follow_news())
        policy = await self._policy(connection, tokens.registrar)
        await facilities.provider.prepare(agent.imports for agent in self._plan.agents.values())
        await console.register(facilities, self._journal, self._plan)
        self._authority = (connection, tokens.canceller)
        await self._spawn(policy, tokens, observer)

        await crew.initiator.ready.wait()
        if crew.initiator.agent.command:
            await observer.session_exists()
        recording = self._recording = self._ending.start(observer.record())
        self._ending.start(observer.poll_state())
        await observer.has_seen()
        await console.await_binding(facilities, self._journal, self._plan)
        await crew.all_ready()
        await self._journal.advance("running")  # which is what the agents are waiting for
        return recording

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

    async def _spawn(self, policy: Policy, tokens: RunTokens, observer: Observer) -> None:
        run, runtime = self._journal.run, self._facilities.runtime
        channel_url = self._facilities.settings.channel_url
        where = Whereabouts(runtime.address, runtime.secure, runtime.root_certificates, channel_url)
        channels = await grant_channels(self._facilities.store, run)

        def tell(binding: Binding) -> Bootstrap:
            name = binding.participant_id
            return bootstrap(run, self._plan, binding, policy, where, tokens.agents[name], channels[name])

        self._crew.spawn(self._facilities.provider, tell, observer)

    async def _follow_mail(self) -> None:
        store, run_id = self._facilities.store, self._journal.run.run_id
        with store.wakeups.watch(mailbox(run_id)) as changed:
            while True:
                for mail in await store.mail(run_id, self._mail_read):
                    self._mail_read += 1
                    match mail:
                        case Ready(participant_id):
                            self._crew.seats[participant_id].ready.set()
                        case Remark(event_type, participant_id, data):
                            await self._journal.note(event_type, participant_id, data)
                        case NoDecision(note):
                            self._crew.dismissed = True
                            self._ending.start(self._end_undecided(note))
                        case Suspend() | Resume():
                            await self._pause_or_resume(mail)
                await changed()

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
        if self._authority is None or (isinstance(ending, Outcome) and self._decision()):
            return ending
        connection, token = self._authority
        reason = UNDECIDED if isinstance(ending, Outcome) else ending.code.value
        overtaken = isinstance(ending, Outcome) or ending.code in (Code.RUN_CANCELLED, Code.HOST_LOST)
        with contextlib.suppress(MootError):  # the runtime may be the very thing that failed
            state = await connection.cancel(self._plan.launch.session_id, reason, token)
            if state == RESOLVED and overtaken and self._recording:
                await asyncio.wait([self._recording], timeout=CALL_SECONDS)
                return self._decision() or ending
        return ending
