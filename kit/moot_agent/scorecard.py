"""Judgement as a table of rules, for agents that need no model and for the scripts of those that do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from moot_agent.assessment import Assessment
from moot_agent.errors import AgentError


@dataclass(frozen=True)
class Rule:
    field: str
    applies: Callable[[Any], bool]  # given the field's value; a missing or null field never applies
    points: int  # against the proposal, or for it where negative
    finding: str  # a format string for the value, such as "the account is {} days old"

    def finding_in(self, inputs: Mapping[str, Any]) -> str | None:
        if (value := inputs.get(self.field)) is None:
            return None
        try:
            return self.finding.format(value) if self.applies(value) else None
        except (TypeError, ValueError) as error:
            raise AgentError(f"cannot judge the input '{self.field}', which is {value!r}: {error}") from error


@dataclass(frozen=True)
class Scorecard:
    rules: Sequence[Rule]
    clear: str  # the reason where no rule applies
    reject_at: int
    block_at: int | None = None

    def assess(self, inputs: Mapping[str, Any]) -> Assessment:
        found = [(rule.points, finding) for rule in self.rules if (finding := rule.finding_in(inputs))]
        total = sum(points for points, _ in found)
        against = "; ".join(finding for points, finding in found if points > 0)
        favour = "; ".join(finding for points, finding in found if points <= 0) or self.clear
        confidence = round(min(0.95, 0.72 + 0.06 * abs(total - self.reject_at + 0.5)), 2)
        if self.block_at is not None and total >= self.block_at:
            return Assessment("BLOCK", 0.99, against)
        if total >= self.reject_at:
            return Assessment("REJECT", confidence, against)
        return Assessment("APPROVE", confidence, f"{favour}, although {against}" if against else favour)


def score(inputs: Mapping[str, Any], *scorecards: Scorecard) -> Assessment:
    """Assesses by the first scorecard that reads any of the inputs. With none, no news must not pass for good news."""
    for scorecard in scorecards:
        if any(inputs.get(rule.field) is not None for rule in scorecard.rules):
            return scorecard.assess(inputs)
    fields = dict.fromkeys(rule.field for scorecard in scorecards for rule in scorecard.rules)
    raise AgentError(
        f"the inputs hold none of the fields that this agent reads ({', '.join(fields)}); "
        "put them in the scenario's contextTemplate, or give the scenario an agent of its own"
    )
