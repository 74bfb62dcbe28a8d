"""An agent's judgement, and how one is read from whatever a function, framework, model or program answered."""

import reprlib
from collections.abc import Mapping
from typing import Literal, get_args

import msgspec

from moot_agent.errors import AgentError
from moot_shared.errors import did_you_mean, slip_for

Recommendation = Literal["APPROVE", "REJECT", "REVIEW", "BLOCK"]
RECOMMENDATIONS: tuple[str, ...] = get_args(Recommendation)
MAX_REASON_CHARACTERS = 8000  # the commitment quotes the reasons, and has to fit in one envelope

ANSWER_FORMAT = (
    'Answer with one JSON object and nothing else: {"recommendation": ..., "confidence": ..., "reason": ...}. '
    "The recommendation is APPROVE, REJECT, REVIEW (you cannot tell) or BLOCK (it must not go ahead, whatever "
    "others think). The confidence is a number from 0 to 1. The reason is one sentence."
)


class Assessment(msgspec.Struct, frozen=True):
    """APPROVE and REJECT are votes. REVIEW abstains. BLOCK is a critical objection and a REJECT vote."""

    recommendation: Recommendation
    confidence: float = 1.0
    reason: str = ""

    def __post_init__(self) -> None:
        if self.recommendation not in RECOMMENDATIONS:
            hint = did_you_mean(str(self.recommendation).upper(), RECOMMENDATIONS)
            raise ValueError(
                f"recommendation is {self.recommendation!r}, not one of {', '.join(RECOMMENDATIONS)}{hint}"
            )
        if not 0 <= self.confidence <= 1:
            raise ValueError(f"confidence is {self.confidence!r}, not a number from 0 to 1")
        if not isinstance(self.reason, str):
            raise TypeError(f"reason is {reprlib.repr(self.reason)}, not a string")
        if len(self.reason) > MAX_REASON_CHARACTERS:
            raise ValueError(f"reason has {len(self.reason)} characters, over the limit of {MAX_REASON_CHARACTERS}")

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()


def read_assessment(answer: object) -> Assessment:
    """Takes an Assessment, a mapping or object with its fields, or text around one JSON object with them."""
    if isinstance(answer, Assessment):
        return answer
    try:
        fields = _json_object_in(answer) if isinstance(answer, str) else answer
        if isinstance(fields, Mapping) and isinstance(word := fields.get("recommendation"), str):
            fields = {**fields, "recommendation": word.strip().upper()}
            _refuse_slips(fields)
        return msgspec.convert(fields, Assessment, from_attributes=True)
    except msgspec.DecodeError as error:
        raise AgentError(
            f"the answer {repr(answer)[:300]} is not an assessment ({error}); answer with a `recommendation` "
            f"({', '.join(RECOMMENDATIONS)}), a `confidence` from 0 to 1 and a `reason`"
        ) from error


def _refuse_slips(fields: Mapping[object, object]) -> None:
    """A graph's state has other keys too, but a misspelt confidence would silently count as certainty."""
    absent = [name for name in Assessment.__struct_fields__ if name not in fields]
    for key in map(str, fields):
        if meant := slip_for(key, absent):
            raise msgspec.DecodeError(f"it has `{key}`; did you mean `{meant}`?")


def _json_object_in(text: str) -> object:
    """Models wrap JSON in prose and code fences. Two objects do not parse as one, so neither is guessed at."""
    start, end = text.find("{"), text.rfind("}")
    return msgspec.json.decode(text[start : end + 1] if 0 <= start < end else text)
