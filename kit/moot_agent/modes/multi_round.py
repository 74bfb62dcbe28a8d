"""ext.multi_round.v1: the judges name a value unseen, then revise it one at a time, until all name the same."""

from collections import Counter

from moot_agent.answers import Contribution
from moot_agent.errors import AgentError
from moot_agent.modes.cast import Cast
from moot_agent.modes.part import Verdict
from moot_agent.modes.procedure import DEFAULT_ROUNDS, Conclusion, Impasse, Procedure, Say
from moot_agent.session import Accepted
from moot_agent.tables import Convergence
from moot_shared.contracts.wire import JsonObject


class Rounds(Procedure[Contribution]):
    """Were revisions made at once, whichever came first could complete an agreement that another was about to leave."""

    OPENS_WITH = "Contribute"

    def __init__(self, cast: Cast) -> None:
        super().__init__(cast)
        self._values: dict[str, str] = {}
        self._suggested: dict[str, str] = {}
        self._rounds = Counter[str]()
        section = cast.rules.get("_convergence", {})  # runtimes pass over a key that starts with _
        limit = section.get("max_rounds", DEFAULT_ROUNDS) if isinstance(section, dict) else section
        if not isinstance(section, dict) or section.keys() - {"max_rounds"} or type(limit) is not int or limit < 1:
            raise AgentError(f"the policy's _convergence is {section!r}; write {{max_rounds: N}}, with N from 1")
        self._limit = limit

    def opening(self, subject: str, inputs: JsonObject) -> None:
        """A value from the initiator would anchor the judges."""

    def record(self, accepted: Accepted, *, kickoff: bool = False) -> None:
        if accepted.message_type == "Contribute":
            payload = accepted.payload.get("json", accepted.payload)  # older agents send JSON
            self._values[accepted.sender] = payload.get("value", "")
            self._rounds[accepted.sender] += 1
            if kickoff:
                self._suggested[accepted.sender] = self._values[accepted.sender]

    def question(self, me: str) -> Convergence | None:
        if me not in self._values:
            return Convergence(1, self._limit, dict(self._suggested))
        if self._turn() != me:
            return None
        values = {name: self._values[name] for name in self.cast.everyone if name in self._values}
        return Convergence(self._rounds[me] + 1, self._limit, values)

    def answer(self, me: str, answer: Contribution) -> list[Say]:
        why = {"round": self._rounds[me] + 1, "value": answer.text, "reason": answer.reason}
        aside = [Say("Signal", {"signal_type": "contribution.reason", "data": why})] if answer.reason else []
        return [*aside, Say("Contribute", {"value": answer.text})]  # which has no field for a reason

    def duty(self, me: str) -> Say | None:
        agreed = self._agreed
        return Say("Contribute", {"value": agreed}) if agreed and self._values.get(me) != agreed else None

    def conclusion(self) -> Conclusion | None:
        judges = self.cast.judges
        if not judges:
            return Impasse("No participant has a judgement of its own.")
        if agreed := self._agreed:
            if any(self._values.get(name) != agreed for name in self.cast.everyone):
                return None
            return [Verdict(True, f"Converged on {agreed} in round {max(self._rounds[name] for name in judges)}.")]
        if self._turn():
            return None
        values = ", ".join(f"{name} at {self._values[name]}" for name in judges)
        return Impasse(f"No convergence by round {self._limit}, with {values}.")

    @property
    def committer(self) -> str:
        return self.cast.initiator  # in this mode, whatever the policy says

    @property
    def _agreed(self) -> str | None:
        values = {self._values.get(name) for name in self.cast.judges}
        return values.pop() if len(values) == 1 else None

    def _turn(self) -> str | None:
        name = min(self.cast.judges, key=self._rounds.__getitem__)
        return name if self._rounds[name] < self._limit and not self._agreed else None
