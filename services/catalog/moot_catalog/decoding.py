"""Nodes into the structs of the file formats. Where msgspec would stop at one mistake, this reports each in place."""

import functools
import re
from typing import Any, TypeVar, cast

from msgspec import inspect as types

from moot_catalog.nodes import BROKEN, Node, Report, quoted
from moot_shared.errors import did_you_mean

T = TypeVar("T")

_LEADING_ZERO = re.compile(r"[-+]?0[0-9]")
AUTHORS_OWN = ("x-", "_", "$", ".")  # keys for comments, editors and anchors
_NOUNS = {
    types.StructType: "a mapping",
    types.DictType: "a mapping",
    types.ListType: "a list",
    types.StrType: "text",
    types.IntType: "a whole number",
    types.BoolType: "true or false",
}


def decode(node: Node, kind: type[T], report: Report, field: str = "") -> T | None:
    """None where the node does not fit. `field` is what messages call the node."""
    value = _decode(node, describe(cast(Any, kind)), report, field)
    return None if value is BROKEN else cast(T, value)


def salvage(node: Node, kind: type[T]) -> T:
    """A struct with None for each field that does not fit, so that further checks can go over the rest."""
    fields = cast(types.StructType, describe(cast(Any, kind))).fields
    values = {field.name: _decode(node.get(field.encode_name), field.type, Report(), "") for field in fields}
    return kind(**{name: None if value is BROKEN else value for name, value in values.items()})


def plain(node: Node, report: Report) -> Any:
    """The node as a JSON value, with null for any broken part."""
    value = node.value
    if isinstance(value, str):
        return node.text
    if isinstance(value, dict):
        return {key: plain(child, report) for key, child in value.items()}
    if isinstance(value, list):
        return [plain(child, report) for child in value]
    if value is BROKEN:
        return None
    if node.text and _LEADING_ZERO.match(node.text):
        report.warn(node, f"{node.text} is read as the number {value}; quote it to keep the leading zero")
    return value


@functools.cache
def describe(kind: Any) -> Any:
    return types.type_info(kind)


def shown(node: Node) -> str:
    """What a message calls the node's value."""
    return {dict: "a mapping", list: "a list", type(None): "null"}.get(type(node.value)) or quoted(node.string)


def _decode(node: Node, kind: types.Type, report: Report, field: str) -> Any:
    value = node.value
    if value is BROKEN:
        return BROKEN
    options = kind.types if type(kind) is types.UnionType else (kind,)
    for option in options:
        if type(option) is types.Metadata:
            option = option.type
        if type(option) is types.StrType and value is not None and node.text is not None:
            # A version such as 1.10 or a slug such as 2024 keeps the text as it was typed.
            if option.min_length and not node.text.strip():
                return _refuse(node, report, f"{field} must not be empty")
            return node.text
        if type(option) is types.StructType and isinstance(value, dict):
            return _struct(node, option, report, field)
        if type(option) is types.DictType and isinstance(value, dict):
            if type(option.value_type) is types.AnyType:
                return plain(node, report)
            found = {key: _decode(child, option.value_type, report, f"{field}.{key}") for key, child in value.items()}
            return BROKEN if BROKEN in found.values() else found
        if type(option) is types.ListType and isinstance(value, list):
            if option.min_length and not value:
                return _refuse(node, report, f"{field} must not be empty")
            items = [_decode(item, option.item_type, report, f"{field}[{n}]") for n, item in enumerate(value)]
            return BROKEN if BROKEN in items else items
        if type(option) is types.IntType and type(value) in (int, float) and value == int(value):
            return _bounded(node, option, report, field)
        if type(option) is types.BoolType and isinstance(value, bool):
            return value
        if type(option) is types.LiteralType and value in option.values:
            return value
    return _mismatch(node, options, report, field)


def _struct(node: Node, kind: types.StructType, report: Report, field: str) -> Any:
    given: dict[str, Node] = node.value
    prefix = f"{field}." if field else ""
    values = {}
    known = 0
    for member in kind.fields:
        child = given.get(member.encode_name)
        known += child is not None
        if child is not None and child.value is not None:
            values[member.name] = _decode(child, member.type, report, prefix + member.encode_name)
        elif member.required:
            values[member.name] = _refuse(child or node, report, f"{prefix}{member.encode_name} is required")
    if known < len(given):
        names = [member.encode_name for member in kind.fields]
        for key, at in (node.keys or {}).items():
            if key not in names and not key.startswith(AUTHORS_OWN):
                completions = [name for name in names if name.startswith(key)][:1]  # `policy` is `policyVersion`
                hint = f"; did you mean {quoted(completions[0])}?" if completions else did_you_mean(key, names)
                report.warn(at, f"unknown key {quoted(prefix + key)} is ignored{hint}")
    return BROKEN if BROKEN in values.values() else kind.cls(**values)


def _bounded(node: Node, kind: types.IntType, report: Report, field: str) -> Any:
    number = int(plain(node, report))
    least = kind.ge if kind.gt is None else kind.gt + 1
    if least is not None and number < least:
        return _refuse(node, report, f"{field} must be at least {least}, not {quoted(node.string)}")
    if kind.le is not None and number > kind.le:
        return _refuse(node, report, f"{field} must be at most {kind.le}, not {quoted(node.string)}")
    return number


def _mismatch(node: Node, options: tuple[types.Type, ...], report: Report, field: str) -> Any:
    wanted: list[str] = []
    advice = ""
    for option in options:
        option = option.type if isinstance(option, types.Metadata) else option
        if isinstance(option, types.LiteralType):
            wanted += map(repr, option.values)
            advice = did_you_mean(node.string, map(str, option.values)) if len(option.values) > 1 else ""
        elif type(option) in _NOUNS:
            wanted.append(_NOUNS[type(option)])
    if wanted == ["a list"] and node.string:
        advice = "; put it in square brackets"
    elif wanted == ["a whole number"] and isinstance(node.value, str):
        advice = "; write digits only, without quotes"
    return _refuse(node, report, f"{field or 'the file'} must be {' or '.join(wanted)}, not {shown(node)}{advice}")


def _refuse(node: Node, report: Report, message: str) -> object:
    report.error(node, message)
    return BROKEN
