"""What is wrong with a policy's rules in themselves: those that the runtime refuses, and those that mislead."""

import operator
import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import inspect as types

from moot_catalog.decoding import describe, plain, shown
from moot_catalog.modes import ANY_MODE, DECISION, QUORUM, rule_shapes
from moot_catalog.nodes import BROKEN, Node, Report, quoted
from moot_catalog.rules import Commitment
from moot_shared.errors import did_you_mean

ANNOTATIONS = ("_", "$")
VENDOR_KEY = re.compile(r"x-[a-z0-9]+(\.[a-z0-9-]+)+")

# Unlike the rest of a pack, rules reach the runtime as they are written, so nothing is read leniently.
_ACCEPTED: dict[type, tuple[tuple[type, ...], str]] = {
    types.StructType: ((dict,), "a mapping"),
    types.DictType: ((dict,), "a mapping"),
    types.ListType: ((list,), "a list"),
    types.StrType: ((str,), "text"),
    types.BoolType: ((bool,), "true or false"),
    types.IntType: ((int,), "a whole number"),
    types.FloatType: ((int, float), "a number"),
}
_BOUNDS = (("gt", operator.gt, "more than"), ("ge", operator.ge, "at least"), ("le", operator.le, "at most"))


class _Loose(msgspec.Struct):
    authority: str = ""
    designated_roles: list[str] = []
    require_vote_quorum: bool = False
    allow_decline_over_approval: bool = False


def check_rules(mode: str, rules: Node, report: Report) -> None:
    if not isinstance(rules.value, dict):
        return
    if shapes := rule_shapes(mode):
        _check(rules, [describe(shape) for shape in shapes], "rules", report)
    elif not _check_in_extension(rules.get("commitment"), report):
        return
    _check_authority(rules.get("commitment"), report)
    if mode in (DECISION, ANY_MODE):
        _check_voting(rules.get("voting"), report)
        _check_safeguards(rules, report)
    if mode in (QUORUM, ANY_MODE):
        _check_threshold(rules.get("threshold"), report)


def _check(node: Node, kinds: Sequence[Any], field: str, report: Report) -> None:
    """Several kinds are one section as different modes have it. It may then hold the keys of each."""
    kind, value = kinds[0], node.value
    if value is BROKEN:
        return
    if isinstance(kind, types.LiteralType):
        if value not in kind.values:
            advice = did_you_mean(node.string, map(str, kind.values))
            report.flag(node, f"{field} must be one of {', '.join(map(str, kind.values))}, not {shown(node)}{advice}")
        return
    accepted, noun = _ACCEPTED[type(kind)]
    if type(value) not in accepted:
        report.flag(node, f"{field} must be {noun}, not {'the text ' * isinstance(value, str)}{shown(node)}")
    elif isinstance(kind, types.StructType):
        _check_section(node, kinds, field, report)
    elif isinstance(kind, types.DictType):
        if not value:
            report.flag(node, f"{field} must not be empty; fill it in or take it out")
        for key, child in node.fields.items():
            _check(child, [kind.value_type], f"{field}[{quoted(key)}]", report)
    elif isinstance(kind, types.ListType):
        for index, item in enumerate(node.items):
            _check(item, [kind.item_type], f"{field}[{index}]", report)
    for name, holds, phrase in _BOUNDS if type(value) in accepted else ():
        if (bound := getattr(kind, name, None)) is not None and not holds(value, bound):
            advice = "; write a share, such as 0.75 for 75%" if name == "le" and bound == 1 else ""
            report.flag(node, f"{field} must be {phrase} {bound}, not {shown(node)}{advice}")


def _check_section(node: Node, kinds: Sequence[types.StructType], field: str, report: Report) -> None:
    known: dict[str, list[types.Type]] = {}
    for member in (member for kind in kinds for member in kind.fields):
        known.setdefault(member.name, []).append(member.type)
    for key, child in node.fields.items():
        at, name = (node.keys or {}).get(key, child), quoted(f"{field}.{key}")
        if key in known:
            _check(child, known[key], f"{field}.{key}", report)
        elif field == "rules" and VENDOR_KEY.fullmatch(key) and isinstance(child.value, dict):
            report.warn(at, f"{name} is refused by any runtime that was not built with this vendor's extension")
        elif not key.startswith(ANNOTATIONS):
            advice = did_you_mean(key, known) or f"; {field} takes {', '.join(known)}"
            report.flag(at, f"the runtime refuses the unknown rule {name}{advice}")


def _check_in_extension(commitment: Node, report: Report) -> bool:
    """Of an extension mode's rules the runtime looks only at `commitment`, and only if that has the usual types."""
    try:
        msgspec.convert(plain(commitment, report), _Loose)
    except msgspec.ValidationError:
        return False
    if "authority" in commitment.fields:
        authorities = describe(Commitment).fields[0].type
        _check(commitment.get("authority"), [authorities], "rules.commitment.authority", report)
    return True


def _check_authority(commitment: Node, report: Report) -> None:
    authority, designated = commitment.get("authority"), commitment.get("designated_roles")
    if authority.value == "designated_role" and designated.value in (None, []):
        report.flag(authority, "the authority designated_role needs participant ids; list them in designated_roles")
    elif designated.items and authority.value in (None, "initiator_only", "any_participant"):
        report.warn(designated, "designated_roles has no effect; set authority: designated_role, or take it out")


def _check_voting(voting: Node, report: Report) -> None:
    algorithm, at = voting.get("algorithm"), voting.get("threshold")
    threshold = 0.5 if at.value is None else _number(at)
    if algorithm.value == "weighted" and voting.get("weights").value is None:
        report.flag(algorithm, "weighted voting needs weights; add them by participant id, as in weights: {audit: 2}")
    if threshold is None or algorithm.value not in ("majority", "supermajority", "weighted"):
        return
    if algorithm.value == "supermajority" and threshold <= 0.5:
        report.flag(at, "a supermajority needs a threshold above 0.5, such as threshold: 0.66")
    elif algorithm.value == "majority" and threshold < 0.5:
        report.flag(at, "a majority needs a threshold of 0.5 or more")
    elif 2 / 3 < threshold <= 0.67:
        report.warn(at, f"two votes out of three fall short of {threshold}; for two thirds write 0.66")


def _check_safeguards(rules: Node, report: Report) -> None:
    objections, quorum = rules.get("objection_handling"), rules.get("voting", "quorum")
    vetoes = objections.get("critical_severity_vetoes")
    if vetoes.value is True and objections.get("critical_objection_action").value != "finalize_decline":
        advice = "set critical_objection_action: finalize_decline"
        report.warn(vetoes, f"a veto forbids declining too, so a vetoed run ends undecided; {advice}")
    size = _number(quorum.get("value")) or 0
    if size > 0 and rules.get("commitment", "require_vote_quorum").value is not True:
        report.warn(quorum, "the quorum is not enforced; set commitment.require_vote_quorum: true")
    if quorum.get("type").value == "percentage" and 0 < size <= 1:
        report.warn(quorum.get("value"), f"percentages run from 0 to 100; did you mean {size * 100:g}?")


def _check_threshold(threshold: Node, report: Report) -> None:
    at = threshold.get("value")
    value = _number(at) or 0
    if value % 1:
        report.flag(at, f"rules.threshold.value must be a whole number, not {shown(at)}; percentages run to 100")
    elif value > 100 and threshold.get("type").value == "percentage":
        report.flag(at, f"rules.threshold.value must be at most 100 as a percentage, not {shown(at)}")


def _number(node: Node) -> float | None:
    return node.value if type(node.value) in (int, float) else None
