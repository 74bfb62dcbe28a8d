"""Whether a policy suits the scenario that names it: can it be met, and do the hints tell the truth about it."""

import functools
import math
from collections.abc import Iterator
from typing import Literal

import msgspec

from moot_catalog.decoding import plain
from moot_catalog.modes import DECISION, QUORUM
from moot_catalog.nodes import Node, Report, quoted
from moot_catalog.policies import hints_for
from moot_catalog.rules import CommonRules, DecisionRules, QuorumRules
from moot_shared.contracts.policy import Policy
from moot_shared.errors import did_you_mean

_Finding = tuple[Literal["error", "warning"], str]
_Seats = tuple[tuple[str, str], ...]  # each participant's id and role


def check_fit(policy: Policy, mode: str, seats: _Seats, at: Node, report: Report) -> None:
    for severity, finding in _findings(msgspec.json.encode(policy.rules), mode, seats) if seats else ():
        (report.flag if severity == "error" else report.warn)(at, f"the policy {quoted(policy.policy_id)} {finding}")


def check_judges_suffice(policy: Policy, judges: int, seats: int, at: Node, report: Report) -> None:
    """In Quorum mode a coordinator has a seat, but approves only to let a unanimous share be met."""
    try:
        threshold = msgspec.convert(policy.rules, QuorumRules).threshold
    except msgspec.ValidationError:
        return  # reported in the policy's own file
    name = f"the policy {quoted(policy.policy_id)}"
    if threshold.type != "percentage" and 0 < judges < threshold.value <= seats:
        report.flag(at, f"{name} can never be met: it needs {threshold.value:g} approvals, and {judges} can judge")
    needed = min(judges, math.ceil(threshold.value * seats / 100))
    if threshold.type == "percentage" and needed > math.ceil(threshold.value * judges / 100):
        share = f"{threshold.value:g}% of all {seats} participants, coordinators included"
        report.warn(at, f"{name} needs {needed} of the {judges} judges, being {share}; use a count to need fewer")


def check_hints(policy: Policy, hints: Node, report: Report) -> None:
    truths = hints_for(policy) if hints.fields else {}
    for key, node in hints.fields.items():
        if key == "description" or key not in truths or node.value is None or "{{" in node.string:
            continue
        said, truth = plain(node, Report()), truths[key]
        if isinstance(said, list) and isinstance(truth, list):
            said, truth = sorted(said, key=str), sorted(truth, key=str)
        if said != truth and not (key == "threshold" and _round_alike(said, truth)):
            contrast = f"policyHints.{key} is {_json(said)}, but {_json(truth)} in {quoted(policy.policy_id)}"
            report.warn(node, f"{contrast}, which counts; correct it, or have hints derived with policyHints: null")


@functools.lru_cache(maxsize=1024)
def _findings(rules: bytes, mode: str, seats: _Seats) -> tuple[_Finding, ...]:
    found: list[_Finding] = []
    try:
        found += _authority(msgspec.json.decode(rules, type=CommonRules), seats)
        if mode == DECISION:
            found += _decision(msgspec.json.decode(rules, type=DecisionRules), seats)
        elif mode == QUORUM:
            threshold = msgspec.json.decode(rules, type=QuorumRules).threshold
            if threshold.type != "percentage" and threshold.value > len(seats):
                found.append(_too_few(f"{threshold.value:g} approvals", "threshold.value", seats))
    except msgspec.ValidationError:
        pass  # reported in the policy's own file
    return tuple(found)


def _authority(rules: CommonRules, seats: _Seats) -> Iterator[_Finding]:
    if rules.commitment.authority == "designated_role" and rules.commitment.designated_roles:
        yield from _strangers(rules.commitment.designated_roles, "designated_roles", "so nobody may commit", seats)


def _decision(rules: DecisionRules, seats: _Seats) -> Iterator[_Finding]:
    quorum, objections = rules.voting.quorum, rules.objection_handling
    if rules.commitment.require_vote_quorum and quorum.value > (100 if quorum.type == "percentage" else len(seats)):
        yield _too_few(f"{quorum.value:g}{'%' * (quorum.type == 'percentage')} voters", "voting.quorum.value", seats)
    if rules.voting.algorithm == "weighted" and rules.voting.weights:
        yield from _strangers(list(rules.voting.weights), "voting.weights", "so no vote counts", seats)
    if objections.critical_severity_vetoes and objections.veto_threshold > len(seats):
        need = f"{objections.veto_threshold} objections for a veto"
        yield "warning", f"needs {need}, and the scenario has {len(seats)} participants; lower veto_threshold"


def _too_few(need: str, rule: str, seats: _Seats) -> _Finding:
    return "error", f"can never be met: it needs {need}, and the scenario has {len(seats)} participants; lower {rule}"


def _strangers(names: list[str], rule: str, consequence: str, seats: _Seats) -> Iterator[_Finding]:
    ids, by_role = dict(seats), {role: name for name, role in reversed(seats)}
    strangers = [name for name in names if name not in ids]
    for name in strangers:
        advice = f"; it takes ids, not roles: write {quoted(by_role[name])}" if name in by_role else ""
        advice = advice or did_you_mean(name, ids) or "; write the id of one"
        if len(strangers) == len(names):
            yield "error", f"can never be met: {quoted(name)} in {rule} is no participant, {consequence}{advice}"
        else:
            yield "warning", f"has {quoted(name)} in {rule}, who is no participant{advice}"


def _round_alike(one: object, other: object) -> bool:
    """Two thirds cannot be written out."""
    return isinstance(one, float) and other == 2 / 3 and abs(one - 2 / 3) < 0.01


def _json(value: object) -> str:
    return quoted(value) if isinstance(value, str) else msgspec.json.encode(value).decode()[:120]
