"""An agent's judgement in Decision mode."""

from typing import Annotated, Literal

import msgspec

from moot_agent.answers import Answer

Recommendation = Literal["APPROVE", "REJECT", "REVIEW", "BLOCK"]


class Assessment(Answer, frozen=True):
    """APPROVE and REJECT are votes. REVIEW abstains. BLOCK is a critical objection and a REJECT vote."""

    NOUN = "an assessment"
    FORMAT = (
        'Answer with one JSON object and nothing else: {"recommendation": ..., "confidence": ..., "reason": ...}. '
        "The recommendation is APPROVE, REJECT, REVIEW (you cannot tell) or BLOCK (it must not go ahead, whatever "
        "others think). The confidence is a number from 0 to 1. The reason is one sentence."
    )

    recommendation: Recommendation
    confidence: Annotated[float, msgspec.Meta(extra_json_schema={"minimum": 0, "maximum": 1})] = 1.0
    reason: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.confidence <= 1:
            raise ValueError(f"confidence is {self.confidence!r}, not a number from 0 to 1")


read_assessment = Assessment.read
