"""Watching a run's session, read-only: its transcript, and the changes of state that the transcript omits."""

import asyncio
import contextlib
import time

from moot_hosting import lifecycle
from moot_hosting.macp.connection import CANCELLED, EXPIRED, OPEN, SUSPENDED, Connection, News, Signal
from moot_hosting.macp.policies import confirm_commitment
from moot_hosting.macp.transcript import event_of
from moot_hosting.runs.journal import Journal, now
from moot_shared.contracts.policy import Policy
from moot_shared.errors import Code, MootError

_POLL_SECONDS = 2
MAX_SIGNALS = 10_000  # recorded for one run


class Observer:
    def __init__(self, connection: Connection, token: str, journal: Journal) -> None:
        self._connection = connection
        self._token = token
        self._journal = journal
        self._session_id = journal.run.session_id
        self._progress = asyncio.Condition()
        # After a time in which nobody watched, the runtime may have restarted and forgotten this policy.
        self.doubted: Policy | None = None

    async def session_exists(self) -> None:
        """Returns once it does. Subscribing any earlier would be refused."""
        while await self._connection.session(self._session_id, self._token) is None:  # noqa: ASYNC110
            await asyncio.sleep(0.02)

    async def record(self) -> None:
        """Write down each envelope that is not yet in the transcript, up to the Commitment."""
        known = {event.message_id for event in self._journal.transcript}
        async with contextlib.aclosing(self._connection.envelopes(self._session_id, self._token)) as envelopes:
            async for envelope in envelopes:
                if envelope.message_type == "Commitment" and self.doubted:
                    await confirm_commitment(self._connection, self._session_id, self.doubted, self._token)
                if self._connection.lost:
                    raise self._connection.lost
                if envelope.message_id not in known:
                    self._journal.message(event_of(envelope, now()))
                async with self._progress:
                    self._progress.notify_all()
                if envelope.message_type == "Commitment":
                    return

    async def has_seen(self, message_id: str | None = None) -> None:
        """Returns once the transcript holds that envelope or, with no id, any."""
        async with self._progress:
            await self._progress.wait_for(
                lambda: any(message_id in (None, event.message_id) for event in self._journal.transcript)
            )

    async def has_ended(self) -> bool:
        """Asks the runtime, since the transcript may lag."""
        session = await self._connection.session(self._session_id, self._token)
        return session is not None and session.state not in (OPEN, SUSPENDED)

    async def follow_news(self) -> None:
        """Record signals and changes of state. Raises when the session ends undecided or the connection breaks."""
        participants = {agent.participant_id for agent in self._journal.run.agents}
        news: asyncio.Queue[News] = asyncio.Queue()
        signals = 0
        with self._connection.following(self._session_id, news.put_nowait):
            while True:
                match await news.get():
                    case MootError() as loss:
                        raise loss
                    case int(state):
                        self._enter(state)
                    case Signal(envelope) if envelope.sender in participants and signals < MAX_SIGNALS:
                        signals += 1
                        self._journal.message(event_of(envelope, now()))

    async def catch_up(self) -> int | None:
        """Gives the session's state, and takes over a suspension or its end."""
        session = await self._connection.session(self._session_id, self._token)
        if session and session.state in (OPEN, SUSPENDED):
            self._enter(session.state)
        return session.state if session else None

    async def poll_state(self) -> None:
        """The runtime notices an expiry only when the session is looked at."""
        while True:
            session = await self._connection.session(self._session_id, self._token)
            if session is None:
                raise MootError(Code.RUNTIME_UNAVAILABLE, "the runtime no longer knows this run's session")
            if session.state in (EXPIRED, CANCELLED):
                self._enter(session.state)
            left = session.expires_at_ms / 1000 - time.time()
            await asyncio.sleep(min(_POLL_SECONDS, left + 0.01) if left > 0 and session.state == OPEN else 0.5)

    def _enter(self, state: int) -> None:
        status = self._journal.run.status
        if state == EXPIRED:
            if status == "suspended":
                raise MootError(Code.RUN_TIMED_OUT, "the session stayed suspended past the scenario's maxSuspendMs")
            raise MootError(Code.RUN_TIMED_OUT, f"the session expired with no decision{self._silence()}")
        if state == CANCELLED:
            raise lifecycle.cancelled("the session was cancelled on the runtime, by its initiator or an authority")
        if state == SUSPENDED and status == "running":
            self._journal.advance("suspended")
        elif state == OPEN and status == "suspended":
            self._journal.advance("running")

    def _silence(self) -> str:
        heard = {event.participant_id for event in self._journal.transcript}
        silent = [agent.participant_id for agent in self._journal.run.agents if agent.participant_id not in heard]
        if silent:
            return f": {', '.join(silent)} sent nothing. See the agent's log, or raise the scenario's ttlMs"
        return ". See the agents' logs, or raise the scenario's ttlMs"
