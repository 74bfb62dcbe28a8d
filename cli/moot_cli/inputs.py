"""Inputs from the command line and from a file, typed by the scenario's schema."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError, did_you_mean

MAX_FILE_BYTES = 1 << 20

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}
_EXPECTED = {
    "boolean": "true or false",
    "integer": "a whole number, such as 1200",
    "number": "a number, such as 1200.5",
    "array": 'a JSON array, such as ["a", "b"]',
    "object": 'a JSON object, such as {"a": 1}',
}


class Given(NamedTuple):
    file: JsonObject
    pairs: dict[str, str]


def split(pairs: Iterable[str]) -> dict[str, str]:
    found = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key.strip() and equals):
            raise _refusal(f"--input takes KEY=VALUE, not '{pair}'")
        found[key.strip()] = text
    return found


def read(file: BinaryIO) -> JsonObject:
    content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise _refusal(f"{file.name} is larger than the limit of 1 MiB for inputs")
    try:
        value = _decode(content)
    except ValueError as error:
        raise _refusal(f"{file.name} is not valid JSON: {error}") from error
    if not isinstance(value, dict):
        raise _refusal(f'{file.name} must hold a JSON object of inputs, such as {{"amount": 120}}')
    return value


def typed(given: Given, schema: JsonObject) -> JsonObject:
    """Pairs win over the file. Whether the values are valid is for the compiler to say."""
    parts = list(_parts(schema, schema))
    fields: dict[str, list[Any]] = {}
    for part in parts:
        for name, field in part.get("properties", {}).items():
            fields.setdefault(name, []).append(field)
    open_ended = any(part.get("additionalProperties") or part.get("patternProperties") for part in parts) or not fields

    values = dict(given.file)
    for key, text in given.pairs.items():
        if key not in fields and not open_ended:
            raise _refusal(f"unknown input '{key}'{did_you_mean(key, fields)}\nThe inputs are: {', '.join(fields)}")
        values[key] = _value(key, text, _types(fields.get(key, []), schema))
    try:
        json.dumps(values, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        raise _refusal("the inputs hold text that is not valid Unicode: give them as UTF-8") from error
    return values


def _value(key: str, text: str, types: set[str]) -> object:
    if types and types <= {"string", "null"}:
        return text if "string" in types else None
    word = text.strip()
    try:
        if "boolean" in types and word.lower() in _BOOLEANS:
            return _BOOLEANS[word.lower()]
        if types & {"integer", "number"} and "string" not in types and _NUMBER.fullmatch(word):
            return int(word) if word.lstrip("+-").isdigit() else _finite(word)
        value = _decode(word)
        kind = _JSON_TYPES[type(value)]
        if kind != "string" and (not types or kind in types or (kind == "integer" and "number" in types)):
            return value
    except ValueError:
        pass
    if not types or "string" in types:
        return text
    expected = " or ".join(_EXPECTED.get(name, name) for name in sorted(types))
    raise _refusal(f"input '{key}' must be {expected}, not '{text[:200]}'")


def _types(fields: list[Any], root: JsonObject) -> set[str]:
    types: set[str] = set()
    for part in _parts({"allOf": fields}, root):
        declared = part.get("type", [])
        types.update([declared] if isinstance(declared, str) else declared)
        choices = [part["const"]] if "const" in part else part.get("enum", [])
        types.update(_JSON_TYPES[type(choice)] for choice in choices)
    return types


def _parts(schema: object, root: JsonObject) -> Iterator[JsonObject]:
    """A schema and all that it is composed of, each once, since references may go round in a circle."""
    pending, seen = [schema], set()
    while pending:
        part = pending.pop()
        if isinstance(part, dict) and id(part) not in seen:
            seen.add(id(part))
            yield part
            pending += [each for keyword in ("allOf", "anyOf", "oneOf") for each in part.get(keyword, [])]
            pending += [part.get("then"), part.get("else"), _referenced(part.get("$ref", ""), root)]


def _referenced(pointer: str, root: JsonObject) -> object:
    if not pointer.startswith("#"):
        return None
    found: object = root
    for step in pointer.split("/")[1:]:
        found = found.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(found, dict) else None
    return found


def _decode(content: str | bytes) -> object:
    try:
        return json.loads(content, object_pairs_hook=_distinct, parse_float=_finite, parse_constant=_finite)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def _distinct(pairs: list[tuple[str, object]]) -> JsonObject:
    found: JsonObject = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key '{key}' appears twice")
        found[key] = value
    return found


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def _refusal(message: str) -> MootError:
    return MootError(Code.VALIDATION_ERROR, message)
