"""What an agent does in every mode: hear the session, ask its judge, and commit."""

import sys
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import msgspec
from macp_sdk import errors

from moot_agent.answers import Answer
from moot_agent.context import Context, Proposal, Voice
from moot_agent.errors import Refused
from moot_agent.kickoffs import play_kickoffs
from moot_agent.model import Model, RealModel, Script
from moot_agent.session import Accepted, Session
from moot_agent.tables import Table
from moot_shared.contracts.bootstrap import Undecided
from moot_shared.contracts.launch import Kickoff
from moot_shared.contracts.wire import JsonObject


class Verdict(NamedTuple):
    positive: bool
    reason: str


class Record(Protocol):
    def record(self, accepted: Accepted, *, kickoff: bool = False) -> None: ...


class Part(Voice):
    def __init__(self, session: Session, record: Record) -> None:
        self.session = session
        self.me = session.bootstrap.participant_id
        self.committed = False
        self._record = record
        self._speaking = threading.RLock()  # a graph runs its nodes in threads

    def open(self, kickoffs: Sequence[Kickoff]) -> None:
        played, others = play_kickoffs(self.session, kickoffs)
        for accepted in played:
            self._note(accepted, kickoff=True)
        for accepted in others:
            self._note(accepted)

    def hear(self) -> None:
        self._note(self.session.receive())

    def wait(self, condition: Callable[[], bool] = lambda: False) -> None:
        """Follows the session until the condition holds or the Commitment has come."""
        while not (condition() or self.committed):
            self.hear()

    def context(self, table: Table | None = None, proposals: Sequence[Proposal] = ()) -> Context:
        bootstrap = self.session.bootstrap
        return Context(
            inputs=bootstrap.metadata.session_context,
            proposals=list(proposals),
            table=table,
            config=bootstrap.moot.config,
            participant_id=self.me,
            role=bootstrap.metadata.role,
            scenario_ref=bootstrap.metadata.scenario_ref,
            run_id=bootstrap.metadata.run_id,
            session_id=bootstrap.session_id,
            voice=self,
        )

    def signal(self, signal_type: str, data: object) -> None:
        text = msgspec.json.encode(data).decode() if isinstance(data, dict) else data  # even with the key `base64`
        self._remark("Signal", {"signal_type": signal_type, "data": text})

    def progress(self, done: float, total: float, message: str) -> None:
        self._remark("Progress", {"progress_token": self.me, "progress": done, "total": total, "message": message})

    def model(self, script: Script, answer: type[Answer]) -> Model:
        if self.session.bootstrap.moot.agent_execution == "llm":
            return RealModel(self.session.channel, answer, always_answers=isinstance(script, answer))
        return super().model(script, answer)

    def commit(self, verdicts: Sequence[Verdict]) -> dict[str, str] | None:
        """Offers each in turn. None once the session has ended; else the runtime's denials, by their codes."""
        actions = self.session.bootstrap.moot.actions
        denials: dict[str, str] = {}
        for positive, reason in verdicts:
            try:
                self.session.commit(actions.positive if positive else actions.negative, positive, reason)
                return None
            except Refused as refusal:
                if refusal.code == errors.SESSION_NOT_OPEN:
                    return None
                if refusal.code == errors.FORBIDDEN:
                    denials[refusal.code] = "it gives no participant the authority to commit"
                elif refusal.code == errors.POLICY_DENIED:
                    denials = (refusal.denials or {refusal.code: str(refusal)}) | denials
                else:
                    raise
        return dict(sorted(denials.items()))

    def give_up(self, reason: str, denials: Sequence[str] = ()) -> None:
        self.session.channel.post(Undecided(reason, list(denials), self.session.last_message_id))

    def _remark(self, message_type: str, payload: JsonObject) -> None:
        try:
            with self._speaking:
                self.session.send(message_type, payload)
        except Refused as refusal:  # it binds nobody, so the decision can do without it
            print(f"warning: {refusal}", file=sys.stderr)

    def _note(self, accepted: Accepted, *, kickoff: bool = False) -> None:
        self.committed |= accepted.message_type == "Commitment"
        self._record.record(accepted, kickoff=kickoff)
