"""An agent's part in a session that follows a Procedure: every mode but Decision."""

from collections.abc import Callable
from functools import partial
from typing import Any

from macp_sdk import errors

from moot_agent.errors import Refused
from moot_agent.judge import Judge
from moot_agent.modes.cast import Cast
from moot_agent.modes.part import Part
from moot_agent.modes.procedure import Conclusion, Impasse, Procedure, Say
from moot_agent.session import AMBIENT, Session
from moot_agent.tables import Table
from moot_shared.contracts.launch import Kickoff

_SHORTEST_REMINDER_SECONDS = 0.25


def play(kind: type[Procedure[Any]], session: Session, judge: Judge | None) -> None:
    settings = session.bootstrap.moot
    _Turns(session, kind(Cast(settings.peers, settings.initiator_id, settings.policy.rules))).play(judge)


class _Turns(Part):
    def __init__(self, session: Session, procedure: Procedure[Any]) -> None:
        super().__init__(session, procedure)
        self._procedure = procedure

    def play(self, judge: Judge | None) -> None:
        procedure = self._procedure
        self.open(self._kickoffs())
        try:
            while not self.committed:
                if judge and (table := procedure.question(self.me)):
                    self._answer(judge, table)
                elif duty := procedure.duty(self.me):
                    self._say_in_time([duty], still_due=partial(self._is_due, duty))
                elif self.me == procedure.committer and (conclusion := procedure.conclusion()):
                    self._conclude(conclusion)
                    return
                else:
                    self._listen()
        except Refused as refusal:  # the session was ended by another's hand, which hosting sees and reports
            if refusal.code != errors.SESSION_NOT_OPEN:
                raise
            self.wait()

    def progress(self, done: float, total: float, message: str) -> None:
        with self._speaking:
            super().progress(done, total, message)
            self._say(*self._procedure.update(self.me, done / total, message))

    def _kickoffs(self) -> list[Kickoff]:
        bootstrap, opens_with = self.session.bootstrap, self._procedure.OPENS_WITH
        kickoffs, metadata = bootstrap.moot.kickoffs, bootstrap.metadata
        payload = self._procedure.opening(metadata.scenario_ref, metadata.session_context)
        if payload is None or any(kickoff.message_type == opens_with for kickoff in kickoffs):
            return kickoffs
        self._procedure.opened_by_default = True
        return [Kickoff(opens_with, payload, sender=bootstrap.moot.initiator_id), *kickoffs]

    def _answer(self, judge: Judge, table: Table) -> None:
        answer = table.ANSWER.read(judge(self.context(table)))
        self._say_in_time(self._procedure.answer(self.me, answer), lambda: bool(self._procedure.question(self.me)))

    def _is_due(self, duty: Say) -> bool:
        return self._procedure.duty(self.me) == duty

    def _say_in_time(self, messages: list[Say], still_due: Callable[[], bool]) -> None:
        try:
            self._say(*messages)
        except Refused as refusal:
            if not (self._procedure.seconds_to_answer and refusal.code == errors.INVALID_ENVELOPE):
                raise
            self.wait(lambda: not still_due())  # the runtime has answered in its place

    def _say(self, *messages: Say) -> None:
        """Hears each message back, so that the procedure has moved on before it is consulted again."""
        for message in messages:
            if message.message_type in AMBIENT:
                self._remark(*message)
                continue
            sent = self.session.send(*message)
            while not (self.session.last_message_id == sent or self.committed):
                self.hear()

    def _listen(self) -> None:
        seconds, reminder = self._procedure.seconds_to_answer, self._procedure.reminder(self.me)
        if seconds and reminder and not self.session.has_news(max(seconds, _SHORTEST_REMINDER_SECONDS)):
            self._say(reminder)
        else:
            self.hear()

    def _conclude(self, conclusion: Conclusion) -> None:
        if isinstance(conclusion, Impasse):
            self.give_up(conclusion.reason)
        elif denials := self.commit(conclusion):
            self.give_up(f"The policy allows no commitment: {'; '.join(denials.values())}.", list(denials))
        else:
            self.wait()
