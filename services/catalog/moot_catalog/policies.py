"""Policy files, the policies that every runtime ships, and the hints that describe a policy."""

from typing import NamedTuple

from moot_catalog.decoding import decode
from moot_catalog.documents import Documents
from moot_catalog.formats import PolicyFile
from moot_catalog.modes import ANY_MODE, DECISION, check_mode_name
from moot_catalog.nodes import Node, Report, quoted
from moot_catalog.rule_checks import check_rules
from moot_catalog.tree import Location
from moot_shared.contracts.policy import DEFAULT_POLICY, Policy, is_reserved
from moot_shared.contracts.wire import JsonObject


def _standard(algorithm: str, description: str, voters: int, **threshold: float) -> Policy:
    voting = {"algorithm": algorithm, **threshold, "quorum": {"type": "count", "value": voters}}
    rules = {"voting": voting, "commitment": {"require_vote_quorum": True}}
    return Policy(f"policy.std.{algorithm}", DECISION, 1, rules, description)


RESERVED = {
    policy.policy_id: policy
    for policy in (
        Policy(DEFAULT_POLICY, ANY_MODE, 1, {}, "No rules beyond those of the mode"),
        _standard("majority", "Half or more of the votes cast", 1, threshold=0.5),
        _standard("supermajority", "Two thirds of the votes cast, with two voters or more", 2, threshold=2 / 3),
        _standard("unanimous", "Every participant approves", 1),
    )
}

# The value at which a rule holds nobody to anything. None marks a figure that counts only once another rule is on.
_IDLE_RULES: dict[str, dict[str, object]] = {
    "voting": {"algorithm": "none", "threshold": None, "weights": None, "quorum": None},
    "objection_handling": {
        "critical_severity_vetoes": False,
        "veto_threshold": None,
        "critical_objection_action": None,
    },
    "evaluation": {"required_before_voting": False, "minimum_confidence": None},
    "commitment": {
        "authority": "initiator_only",
        "require_vote_quorum": False,
        "designated_roles": None,
        "allow_decline_over_approval": None,
    },
}


class PolicyReading(NamedTuple):
    ids: list[str]  # more than one only for a broken file, the likeliest first
    at: Node
    policy: Policy | None
    report: Report


def read_policy(documents: Documents, location: Location) -> PolicyReading:
    report = Report()
    root = documents.load(location, report)
    file = decode(root, PolicyFile, report)
    at = root.get("policy_id")
    ids = documents.names.of(location, at, "policy.?id")
    if is_reserved(at.string):
        _check_reserved(at.string, root, file, report)
    else:
        if root.get("mode").string != ANY_MODE:
            check_mode_name(root.get("mode"), report)
        check_rules(root.get("mode").string, root.get("rules"), report)
    if file is None or report.errors:
        return PolicyReading(ids, at, None, report)
    policy = Policy(file.policy_id, file.mode, file.schema_version, file.rules, file.description)
    return PolicyReading(ids, at, RESERVED.get(file.policy_id, policy), report)


def _check_reserved(policy_id: str, root: Node, file: PolicyFile | None, report: Report) -> None:
    advice = f"the runtime keeps its own {quoted(policy_id)}; give this policy another policy_id"
    if policy_id != DEFAULT_POLICY:
        if file and (policy_id not in RESERVED or file.rules != RESERVED[policy_id].rules):
            report.error(root.get("policy_id"), f"these rules would be ignored: {advice}")
        return
    for section, rules in root.get("rules").fields.items():
        idle = _IDLE_RULES.get(section, {})
        for name, rule in rules.fields.items():
            if not name.startswith(("_", "$")) and (name not in idle or idle[name] not in (None, rule.value)):
                report.error(rule, f"{quoted(f'rules.{section}.{name}')} would be ignored: {advice}")


def hints_for(policy: Policy) -> JsonObject:
    """The playground's summary of a policy, which consoles show and agents may read."""

    def rule(section: str, name: str, default: object) -> object:
        rules = policy.rules.get(section)
        return rules.get(name, default) if isinstance(rules, dict) else default

    algorithm = rule("voting", "algorithm", "none")
    hints: JsonObject = {"type": algorithm}
    if policy.description:
        hints["description"] = policy.description
    if algorithm not in ("none", "plurality"):
        hints["threshold"] = 1.0 if algorithm == "unanimous" else rule("voting", "threshold", 0.5)
    return hints | {
        "vetoEnabled": rule("objection_handling", "critical_severity_vetoes", False),
        "vetoThreshold": rule("objection_handling", "veto_threshold", 1),
        "minimumConfidence": rule("evaluation", "minimum_confidence", 0.0),
        "designatedRoles": rule("commitment", "designated_roles", []),
    }
