"""`{{ inputs.x }}` in a scenario: finding placeholders, and filling them in. docs/inputs.md has the syntax."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from moot_shared.contracts.scenario import Execution, LaunchSpec
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError

Path = tuple[str | int, ...]
Render = Callable[[JsonObject], Any]

_NAME = r"(?:[\w-]|[^\x00-\x7f\s\w])+"  # beyond \w, for scripts that are written with combining marks
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_OPEN = re.compile(r"\{\{(?!\{)\s*")
_CLOSE = re.compile(r"\s*\}\}")
_ROOT = re.compile(_NAME)
_STEP = re.compile(rf"\.({_NAME})|\[([0-9]{{1,9}}|{_STRING})\]")
_FALLBACK = re.compile(r"\s*\?\?\s*")
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_ESCAPE_ADVICE = 'for literal braces write {{ "{{" }}'
_ABSENT: Any = object()


class Found(NamedTuple):
    """A placeholder, or text that opens like one."""

    where: Path  # the keys and indexes that lead to its string
    text: str
    path: Path = ()  # below `inputs`
    fallback: Any = _ABSENT
    error: str | None = None  # why it is malformed

    @property
    def has_fallback(self) -> bool:
        return self.fallback is not _ABSENT


def templated_parts(launch: LaunchSpec, execution: Execution) -> list[tuple[Path, Any]]:
    """The fields in which placeholders are filled in, where present, as plain JSON under the names authors write."""
    parts: dict[Path, object] = {
        ("launch", "contextTemplate"): launch.context_template,
        ("launch", "metadataTemplate"): launch.metadata_template,
        ("launch", "kickoffTemplate"): launch.kickoff_template,
        ("launch", "commitments"): launch.commitments,
        ("launch", "policyHints"): launch.policy_hints,
        ("launch", "contextId"): launch.context_id,
        ("launch", "extensions"): launch.extensions,
        ("execution", "idempotencyKey"): execution.idempotency_key,
        ("execution", "tags"): execution.tags,
        ("execution", "requester"): execution.requester,
    }
    return [(where, msgspec.to_builtins(value)) for where, value in parts.items() if value is not None]


def find_placeholders(value: object, where: Path = ()) -> Iterator[Found]:
    if isinstance(value, str):
        yield from (piece for piece in _split(value, where) if isinstance(piece, Found))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from find_placeholders(item, (*where, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if "{{" in key:
                yield Found((*where, key), key, error="a key cannot hold a placeholder; only values can")
            yield from find_placeholders(item, (*where, key))


def compile_template(value: object, *, text_only: bool = False) -> Render:
    """A function from inputs to `value` filled in. Its results share their constant parts, so leave them unchanged.

    A string that is one placeholder takes the input's type, unless `text_only` asks for text (or null) there too.
    """
    return _compile(value, text_only) or (lambda _inputs: value)


def as_text(value: object) -> str:
    """A value inside a longer string: as JavaScript prints it, except that anything nested is JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return _number_text(value)
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return ",".join("" if item is None else as_text(item) for item in value)
    return msgspec.json.encode(value).decode()


def _number_text(number: float) -> str:
    if number == 0:
        return "0"
    shortest = Decimal(repr(number).removesuffix(".0"))
    return format(shortest, "f" if 1e-6 <= abs(number) < 1e21 else "e")


def _compile(value: object, text_only: bool) -> Render | None:
    """None for a value that renders as itself."""
    if isinstance(value, str):
        return _compile_string(value, text_only) if "{{" in value else None
    if not isinstance(value, dict | list):
        return None
    children = value.items() if isinstance(value, dict) else enumerate(value)
    slots = [(key, render) for key, child in children if (render := _compile(child, text_only))]

    def fill(inputs: JsonObject) -> Any:
        filled = value.copy()
        for key, render in slots:
            filled[key] = render(inputs)
        return filled

    return fill if slots else None


def _compile_string(text: str, text_only: bool) -> Render:
    pieces = [piece if isinstance(piece, str) else _compile_lookup(piece) for piece in _split(text, ()) if piece]
    if len(pieces) == 1 and callable(whole := pieces[0]):
        return (lambda inputs: None if (found := whole(inputs)) is None else as_text(found)) if text_only else whole
    return lambda inputs: "".join([piece if isinstance(piece, str) else as_text(piece(inputs)) for piece in pieces])


def _compile_lookup(found: Found) -> Render:
    if found.error:
        raise MootError(Code.COMPILATION_ERROR, f"malformed placeholder {found.text}: {found.error}")
    names, fallback = [str(step) for step in found.path], found.fallback

    def look_up(inputs: JsonObject) -> Any:
        value: Any = inputs
        for name in names:
            value = value.get(name, _ABSENT) if type(value) is dict else _in_list(value, name)
        if value is not _ABSENT and value is not None:
            return value
        if fallback is not _ABSENT:
            return fallback
        if value is None:
            return None
        advice = "give that input, or give the placeholder a fallback with ??"
        raise MootError(Code.COMPILATION_ERROR, f"undefined placeholder: {found.text}; {advice}")

    return look_up


def _in_list(value: object, name: str) -> Any:
    if not isinstance(value, list):
        return _ABSENT
    if name == "length":
        return len(value)
    return value[int(name)] if _INDEX.fullmatch(name) and int(name) < len(value) else _ABSENT


def _split(text: str, where: Path) -> Iterator[str | Found]:
    at = 0
    while opening := _OPEN.search(text, at):
        yield text[at : opening.start()]
        try:
            piece, at = _read_placeholder(text, opening, where)
        except ValueError as error:
            closing = text.find("}}", opening.end())
            end = len(text) if closing < 0 else closing + 2
            yield Found(where, text[opening.start() : end][:200], error=str(error))
            return  # where it ends is a guess, and so is all that follows
        yield piece
    yield text[at:]


def _read_placeholder(text: str, opening: re.Match[str], where: Path) -> tuple[str | Found, int]:
    at = opening.end()
    if text.startswith('"', at):
        literal, at = _read_json(text, at, f"the quoted text is not a JSON string; {_ESCAPE_ADVICE}")
        return literal, _read_close(text, at)
    root = _ROOT.match(text, at)
    if root is None or root[0] != "inputs":
        raise ValueError(f"a placeholder starts with 'inputs', as in {{{{ inputs.name }}}}; {_ESCAPE_ADVICE}")
    at, path, fallback = root.end(), [], _ABSENT
    while step := _STEP.match(text, at):
        path.append(step[1] or json.loads(step[2]))
        at = step.end()
    if operator := _FALLBACK.match(text, at):
        fallback, at = _read_json(text, operator.end(), 'the fallback after ?? must be JSON, such as 0, null or "text"')
    end = _read_close(text, at)
    return Found(where, text[opening.start() : end], tuple(path), fallback), end


def _read_json(text: str, at: int, complaint: str) -> tuple[Any, int]:
    try:
        # Only the standard library tells where a value ends, and only msgspec refuses NaN and infinities.
        _, end = json.JSONDecoder().raw_decode(text, at)
        return msgspec.json.decode(text[at:end]), end
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise ValueError(complaint) from error


def _read_close(text: str, at: int) -> int:
    if closing := _CLOSE.match(text, at):
        return closing.end()
    rest = text[at:].lstrip()[:20]
    if rest.startswith("|"):
        raise ValueError('there are no filters; for a default write {{ inputs.name ?? "text" }}')
    raise ValueError(f"expected }}}} but found {repr(rest) if rest else 'the end of the text'}; {_ESCAPE_ADVICE}")
