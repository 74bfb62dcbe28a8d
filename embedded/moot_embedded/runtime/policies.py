"""Governance policies: the checks at registration, the built-in ones and the registry."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from moot_embedded.runtime.feeds import Topic
from moot_embedded.runtime.modes import MODES
from moot_embedded.runtime.refusals import Code, Refusal
from moot_embedded.runtime.rules import Rules

DEFAULT_POLICY = "policy.default"
STANDARD_PREFIX = "policy.std."
ANY_MODE = "*"


class Policy(msgspec.Struct, frozen=True):
    policy_id: str
    mode: str
    description: str
    rules: Any
    schema_version: int


def _standard(name: str, description: str, voters: int, **voting: float) -> Policy:
    rules = {
        "voting": {"algorithm": name, "quorum": {"type": "count", "value": voters}, **voting},
        "commitment": {"require_vote_quorum": True},
    }
    return Policy(STANDARD_PREFIX + name, "macp.mode.decision.v1", description, rules, 1)


_DEFAULT_RULES = {
    "voting": {"algorithm": "none", "quorum": {"type": "count", "value": 0}},
    "objection_handling": {"critical_severity_vetoes": False, "veto_threshold": 1},
    "evaluation": {"required_before_voting": False, "minimum_confidence": 0.0},
    "commitment": {"authority": "initiator_only", "designated_roles": [], "require_vote_quorum": False},
}
BUILT_IN = (
    Policy(DEFAULT_POLICY, ANY_MODE, "Only the mode's own rules apply", _DEFAULT_RULES, 1),
    _standard("majority", "Half or more of the APPROVE and REJECT votes approve", 1, threshold=0.5),
    _standard("supermajority", "Two thirds approve, and at least two vote", 2, threshold=2 / 3),
    _standard("unanimous", "Every participant approves, and nobody rejects", 1),
)


def check_policy(policy: Policy) -> None:
    """Raises ValueError unless every rule is one that this runtime can evaluate."""
    if policy.schema_version not in (1, 2, 3):
        raise ValueError(f"schema_version must be 1, 2 or 3, not {policy.schema_version}")
    if not isinstance(policy.rules, dict):
        raise ValueError("rules must be a JSON object")
    shapes = [mode.rules for name, mode in MODES.items() if policy.mode in (name, ANY_MODE)] or [Rules]
    _check_keys(policy.rules, shapes, "rules")
    for shape in shapes:
        try:
            msgspec.convert(policy.rules, shape)
        except msgspec.ValidationError as error:
            raise ValueError(str(error).replace("`$", "`rules")) from error


def _check_keys(rules: dict[str, Any], shapes: Sequence[type[msgspec.Struct]], path: str) -> None:
    # Not `forbid_unknown_fields`: annotations are allowed, and a policy for any mode may use the keys of each.
    fields = [field for shape in shapes for field in msgspec.structs.fields(shape)]
    for key, value in rules.items():
        if key.startswith(("_", "$")):
            continue
        defaults = [field.default for field in fields if field.name == key]
        if not defaults:
            known = ", ".join(sorted({field.name for field in fields}))
            raise ValueError(f"{path}.{key} is not a rule that this runtime can evaluate; it knows {known}")
        nested = [type(default) for default in defaults if isinstance(default, msgspec.Struct)]
        if nested and isinstance(value, dict):
            _check_keys(value, nested, f"{path}.{key}")


class PolicyRegistry:
    def __init__(self, policies: Iterable[Policy] = ()) -> None:
        self._policies = {policy.policy_id: policy for policy in (*BUILT_IN, *policies)}
        self.changes: Topic[None] = Topic()

    def register(self, policy: Policy) -> None:
        """Raises ValueError with the text for the reply. Clients read its prefix and "already registered"."""
        try:
            if not policy.policy_id.strip():
                raise ValueError("policy_id must not be blank")
            check_policy(policy)
            if _is_reserved(policy.policy_id) and not self._restates_standard(policy):
                raise ValueError(f"policy_id '{policy.policy_id}' is reserved; choose another")
        except ValueError as error:
            raise ValueError(f"{Code.INVALID_POLICY_DEFINITION}: {error}") from error
        if policy.policy_id in self._policies:
            raise ValueError(f"policy '{policy.policy_id}' is already registered")
        self._policies[policy.policy_id] = policy
        self.changes.publish(None)

    def _restates_standard(self, policy: Policy) -> bool:
        known = self._policies.get(policy.policy_id)
        if not known or known.mode == ANY_MODE:
            return False
        if (known.mode, known.schema_version) != (policy.mode, policy.schema_version):
            return False
        shape = MODES[known.mode].rules
        return bool(msgspec.convert(known.rules, shape) == msgspec.convert(policy.rules, shape))

    def unregister(self, policy_id: str) -> None:
        if policy_id not in self._policies:
            raise ValueError(f"policy '{policy_id}' not found")
        if _is_reserved(policy_id):
            raise ValueError(f"cannot unregister the built-in policy '{policy_id}'")
        del self._policies[policy_id]
        self.changes.publish(None)

    def get(self, policy_id: str) -> Policy:
        if policy_id not in self._policies:
            raise Refusal(Code.UNKNOWN_POLICY_VERSION, f"policy '{policy_id}' not found")
        return self._policies[policy_id]

    def matching(self, mode: str = "") -> list[Policy]:
        return [policy for _, policy in sorted(self._policies.items()) if not mode or policy.mode in (mode, ANY_MODE)]


def _is_reserved(policy_id: str) -> bool:
    return policy_id == DEFAULT_POLICY or policy_id.startswith(STANDARD_PREFIX)


def load_policies(folder: Path) -> tuple[Policy, ...]:
    registry, policies = PolicyRegistry(), []
    for path in sorted(path for path in folder.iterdir() if path.suffix == ".json"):
        try:
            policies.append(msgspec.json.decode(path.read_bytes(), type=Policy))
            registry.register(policies[-1])
        except (ValueError, msgspec.MsgspecError) as error:
            raise ValueError(f"{path}: {error}") from error
    return tuple(policies)
