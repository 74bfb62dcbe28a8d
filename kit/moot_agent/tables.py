"""What is on the table when an agent is asked, in each mode but Decision."""

import json
from typing import Any, ClassVar

from moot_agent.answers import Answer, Ballot, Contribution, Reply, Response, Result
from moot_shared.contracts.wire import JsonObject, Wire


class Table(Wire, frozen=True):
    ANSWER: ClassVar[type[Answer]]
    QUESTION: ClassVar[str]


class Offer(Wire, frozen=True):
    terms: JsonObject
    by: str = ""
    title: str = ""
    summary: str = ""
    proposal_id: str = ""


class Remark(Wire, frozen=True):
    """Who said no, and why."""

    by: str
    reason: str


class Negotiation(Table, frozen=True):
    ANSWER = Reply
    QUESTION = (
        "You are a party to a negotiation. Reply to the last of the offers. If it is your own, others have refused "
        "it: COUNTER to improve it, or ACCEPT to stand by it. With no counters left, COUNTER only refuses."
    )

    offers: list[Offer]
    refusals: list[Remark] = []  # of the last offer
    counters_left: int = 10

    @property
    def offer(self) -> Offer:
        """The one to reply to."""
        return self.offers[-1]


class Task(Table, frozen=True):
    ANSWER = Result
    QUESTION = "You are asked to carry out this task."

    title: str = ""
    instructions: str = ""
    input: Any = None
    deadline_unix_ms: int | None = None
    refusals: list[Remark] = []


class Handoff(Table, frozen=True):
    ANSWER = Response
    QUESTION = "You are asked to take over the responsibility for this matter."

    scope: str = ""
    reason: str = ""
    context: list[Any] = []  # what each HandoffContext carried
    refusals: list[Remark] = []


class Request(Table, frozen=True):
    ANSWER = Ballot
    QUESTION = "You are one of those who are asked to approve this action."

    action: str = ""
    summary: str = ""
    details: Any = None
    required_approvals: int = 1


class Convergence(Table, frozen=True):
    ANSWER = Contribution
    QUESTION = "You and the others have to arrive at one value before the rounds run out. Give yours for this round."

    round: int = 1
    max_rounds: int = 10
    values: dict[str, str] = {}  # each participant's latest; in the first round, only those of the kickoffs


def shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
