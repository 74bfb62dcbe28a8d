"""What an agent answers in each mode, and how that is read from a function, framework, model or program."""

import math
import reprlib
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, get_args

import msgspec

from moot_agent.errors import AgentError
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import did_you_mean, slip_for

MAX_REASON_CHARACTERS = 8000  # the commitment quotes the reasons, and has to fit in one envelope


class Answer(msgspec.Struct, frozen=True):
    """Its first field is the only one that is required."""

    NOUN: ClassVar[str]
    FORMAT: ClassVar[str]  # tells a model how to answer

    def __post_init__(self) -> None:
        lead, reason = self.__struct_fields__[0], getattr(self, "reason", "")
        if (words := self.words()) and (word := getattr(self, lead)) not in words:
            hint = did_you_mean(str(word).upper(), words)
            raise ValueError(f"{lead} is {word!r}, not one of {', '.join(words)}{hint}")
        if not isinstance(reason, str):
            raise TypeError(f"reason is {reprlib.repr(reason)}, not a string")
        if len(reason) > MAX_REASON_CHARACTERS:
            raise ValueError(f"reason has {len(reason)} characters, over the limit of {MAX_REASON_CHARACTERS}")

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def words(cls) -> tuple[str, ...]:
        """The values that the first field can take, where it is a choice."""
        return tuple(each for each in get_args(msgspec.structs.fields(cls)[0].type) if isinstance(each, str))

    @classmethod
    def schema(cls) -> JsonObject:
        """Flat, closed and with every field required, as models that follow a schema need it."""
        fields = msgspec.structs.fields(cls)
        properties = {field.name: msgspec.json.schema(field.type) for field in fields}
        if cls.words():
            properties[fields[0].name] = {"type": "string", "enum": list(cls.words())}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    @classmethod
    def read(cls, answer: object) -> Self:
        """Takes one of these, a mapping or object with its fields, or text around one JSON object with them."""
        if isinstance(answer, cls):
            return answer
        lead = cls.__struct_fields__[0]
        if isinstance(answer, Mapping) and lead not in answer and "answer" in answer:  # a graph's state
            return cls.read(getattr(answer["answer"], "content", answer["answer"]))
        try:
            fields = json_object_in(answer) if isinstance(answer, str) else answer
            if isinstance(fields, Mapping) and lead in fields:
                if cls.words() and isinstance(word := fields[lead], str):
                    fields = {**fields, lead: word.strip().upper()}
                cls._refuse_slips(fields)
            return msgspec.convert(fields, cls, from_attributes=True)
        except msgspec.DecodeError as error:
            first = f"a `{lead}` ({', '.join(cls.words())})" if cls.words() else f"a `{lead}`"
            rest = " and ".join(f"`{name}`" for name in cls.__struct_fields__[1:])
            raise AgentError(
                f"the answer {repr(answer)[:300]} is not {cls.NOUN} ({error}); answer with {first}, {rest}"
            ) from error

    @classmethod
    def _refuse_slips(cls, fields: Mapping[object, object]) -> None:
        """A graph's state has other keys too, but a misspelt field would silently take its default."""
        absent = [name for name in cls.__struct_fields__ if name not in fields]
        for key in map(str, fields):
            if meant := slip_for(key, absent):
                raise msgspec.DecodeError(f"it has `{key}`; did you mean `{meant}`?")


def json_object_in(text: str) -> object:
    """Models wrap JSON in prose and code fences. Two objects do not parse as one, so neither is guessed at."""
    start, end = text.find("{"), text.rfind("}")
    return msgspec.json.decode(text[start : end + 1] if 0 <= start < end else text)


class Reply(Answer, frozen=True):
    """A party's move in a negotiation."""

    NOUN = "a reply"
    FORMAT = (
        'Answer with one JSON object and nothing else: {"move": ..., "terms": ..., "reason": ...}. '
        "The move is ACCEPT, COUNTER (offer other terms), REJECT (refuse this offer, and wait for a better one) or "
        "WALK_AWAY (end the talks). The terms are an object: your whole offer with COUNTER, else {}. "
        "The reason is one sentence."
    )

    move: Literal["ACCEPT", "COUNTER", "REJECT", "WALK_AWAY"]
    terms: dict[str, Any] = {}
    reason: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.terms, dict):
            raise TypeError(f"terms is {reprlib.repr(self.terms)}, not a dict; a reason is given as reason=...")
        if self.move == "COUNTER" and not self.terms:
            raise ValueError("a COUNTER needs terms")


class Result(Answer, frozen=True):
    """What came of a task."""

    NOUN = "a result"
    FORMAT = (
        'Answer with one JSON object and nothing else: {"status": ..., "output": ..., "reason": ...}. '
        "The status is COMPLETE, FAIL (you tried, and it cannot be done) or DECLINE (it is not a task for you). "
        'The output is your work with COMPLETE, else "". The reason is one sentence that sums it up.'
    )

    status: Literal["COMPLETE", "FAIL", "DECLINE"]
    output: str | int | float | dict[str, Any] | list[Any] = ""
    reason: str = ""


class Response(Answer, frozen=True):
    """Whether an agent takes over."""

    NOUN = "a response"
    FORMAT = (
        'Answer with one JSON object and nothing else: {"choice": ..., "reason": ...}. '
        "The choice is ACCEPT (you take over) or DECLINE. The reason is one sentence."
    )

    choice: Literal["ACCEPT", "DECLINE"]
    reason: str = ""


class Ballot(Answer, frozen=True):
    """An approver's say in a quorum. Only approvals count, so a rejection is no veto."""

    NOUN = "a ballot"
    FORMAT = (
        'Answer with one JSON object and nothing else: {"choice": ..., "reason": ...}. '
        "The choice is APPROVE, REJECT or ABSTAIN (you cannot tell). The reason is one sentence."
    )

    choice: Literal["APPROVE", "REJECT", "ABSTAIN"]
    reason: str = ""


class Contribution(Answer, frozen=True):
    """The value that an agent stands for in this round."""

    NOUN = "a contribution"
    FORMAT = (
        'Answer with one JSON object and nothing else: {"value": ..., "reason": ...}. '
        "The value is a number or a short text; to agree with another, repeat it exactly. The reason is one sentence."
    )

    value: int | float | str
    reason: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.value, bool) or not isinstance(self.value, int | float | str):
            raise TypeError(f"value is {reprlib.repr(self.value)}, not a number or a string")
        if not self.text or (isinstance(self.value, float) and not math.isfinite(self.value)):
            raise ValueError(f"value is {self.value!r}, which nobody can agree on")

    @property
    def text(self) -> str:
        """The runtime compares values as text, in which 8.0 would differ from 8."""
        whole = isinstance(self.value, float) and self.value.is_integer()
        return str(int(self.value) if whole else self.value).strip()
