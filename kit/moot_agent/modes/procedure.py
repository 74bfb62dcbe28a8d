"""A mode's order of business, as a pure function of the session so far. Every agent derives the same from it."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, NamedTuple, TypeVar

from moot_agent.answers import Answer
from moot_agent.modes.cast import Cast
from moot_agent.modes.part import Verdict
from moot_agent.session import Accepted
from moot_agent.tables import Table
from moot_shared.contracts.wire import JsonObject

DEFAULT_ROUNDS = 10
NO_JUDGEMENT = "it only coordinates"

A = TypeVar("A", bound=Answer)


class Say(NamedTuple):
    message_type: str
    payload: JsonObject


class Impasse(NamedTuple):
    """The mode takes no commitment of either sign from here."""

    reason: str


Conclusion = list[Verdict] | Impasse  # the runtime takes the first verdict that the policy allows


class Procedure(ABC, Generic[A]):
    OPENS_WITH: ClassVar[str]

    def __init__(self, cast: Cast) -> None:
        self.cast = cast
        self.opened_by_default = False  # so the initiator has not chosen what it opened with

    @abstractmethod
    def opening(self, subject: str, inputs: JsonObject) -> JsonObject | None:
        """The initiator's first payload, where the scenario has no such kickoff."""

    @abstractmethod
    def record(self, accepted: Accepted, *, kickoff: bool = False) -> None: ...

    @abstractmethod
    def question(self, me: str) -> Table | None:
        """What this judge has to answer now, if anything."""

    @abstractmethod
    def answer(self, me: str, answer: A) -> list[Say]: ...

    @abstractmethod
    def duty(self, me: str) -> Say | None:
        """What this participant has to send now that takes no judgement."""

    @abstractmethod
    def conclusion(self) -> Conclusion | None:
        """None until all has been said."""

    @property
    def committer(self) -> str:
        return self.cast.committer

    @property
    def seconds_to_answer(self) -> float | None:
        """Where the policy has the runtime answer for an agent that takes longer."""
        return None

    def reminder(self, me: str) -> Say | None:
        """What to send once those seconds have passed."""
        return None

    def update(self, me: str, share: float, message: str) -> list[Say]:
        """What a judge's report of progress puts into the session."""
        return []
