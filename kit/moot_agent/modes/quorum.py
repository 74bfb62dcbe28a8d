"""Quorum mode: every judge casts a ballot without seeing the others', and the approvals are counted."""

from moot_agent.answers import Ballot
from moot_agent.modes.cast import Cast
from moot_agent.modes.part import Verdict
from moot_agent.modes.procedure import NO_JUDGEMENT, Conclusion, Procedure, Say
from moot_agent.modes.wording import quoted
from moot_agent.session import Accepted
from moot_agent.tables import Remark, Request
from moot_shared.contracts.wire import JsonObject


class Approval(Procedure[Ballot]):
    OPENS_WITH = "ApprovalRequest"

    def __init__(self, cast: Cast) -> None:
        super().__init__(cast)
        self._request: JsonObject = {}
        self._ballots: dict[str, Accepted] = {}
        self._is_share = cast.rule("threshold", "type") == "percentage"

    def opening(self, subject: str, inputs: JsonObject) -> JsonObject:
        majority = len(self.cast.judges) // 2 + 1
        return {"request_id": "request", "action": subject, "details": inputs, "required_approvals": majority}

    def record(self, accepted: Accepted, *, kickoff: bool = False) -> None:
        if accepted.message_type == "ApprovalRequest":
            self._request = accepted.payload
        elif accepted.message_type in ("Approve", "Reject", "Abstain"):
            self._ballots[accepted.sender] = accepted

    def question(self, me: str) -> Request | None:
        if not (request := self._request) or me in self._ballots:
            return None
        return Request(request.get("action", ""), request.get("summary", ""), request.get("details"), self._required)

    def answer(self, me: str, answer: Ballot) -> list[Say]:
        return [Say(answer.choice.title(), {"request_id": self._request["request_id"], "reason": answer.reason})]

    def duty(self, me: str) -> Say | None:
        if me not in self._followers or me in self._ballots:
            return None
        # A share counts the coordinators too, so that 100% could otherwise never be met. A count means judges.
        judges = self.cast.judges
        follows = self._is_share and judges and self._cast_as("Approve") == judges
        ballot = Ballot("APPROVE", "follows every judge") if follows else Ballot("ABSTAIN", NO_JUDGEMENT)
        return self.answer(me, ballot)[0]

    def conclusion(self) -> Conclusion | None:
        if not self._judged or any(name not in self._ballots for name in self._followers):
            return None
        counts = {kind: len(self._cast_as(kind)) for kind in ("Approve", "Reject", "Abstain")}
        if self.cast.rule("abstention", "interpretation") == "implicit_reject":
            counts |= {"Reject": counts["Reject"] + counts["Abstain"], "Abstain": 0}
        abstaining = f", {counts['Abstain']} abstaining" if counts["Abstain"] else ""
        tally = f"{counts['Approve']} for and {counts['Reject']} against{abstaining}"
        if sum(ballot.message_type == "Approve" for ballot in self._ballots.values()) >= self._required:
            return [Verdict(True, f"Approved with {tally}.")]
        dissent = [*self._cast_as("Reject"), *self._cast_as("Abstain")]
        reasons = quoted(Remark(name, self._ballots[name].payload.get("reason", "")) for name in dissent)
        return [Verdict(False, f"Not approved, with {tally}, short of the {self._required} required.{reasons}")]

    @property
    def _required(self) -> int:
        """The policy's threshold replaces the request's."""
        value: int = self.cast.rule("threshold", "value", 0)
        by_policy = -(-value * len(self.cast.peers) // 100) if self._is_share else value
        return by_policy or int(self._request["required_approvals"])

    @property
    def _judged(self) -> bool:
        return bool(self._request) and all(name in self._ballots for name in self.cast.judges)

    @property
    def _followers(self) -> list[str]:
        """The runtime takes a refusal only once no ballot is left that could reach the threshold."""
        if not self._judged or len(self._cast_as("Approve")) >= self._required:
            return []
        return [name for name in self.cast.everyone if name not in self.cast.judges]

    def _cast_as(self, kind: str) -> list[str]:
        return [name for name in self.cast.judges if self._ballots[name].message_type == kind]
