"""A governance policy, in the runtime's own spelling."""

import msgspec

from moot_shared.contracts.wire import JsonObject, digest

DEFAULT_POLICY = "policy.default"


def is_reserved(policy_id: str) -> bool:
    """Whether every runtime ships this policy and refuses to register another under its name."""
    return policy_id == DEFAULT_POLICY or policy_id.startswith("policy.std.")


class Policy(msgspec.Struct, frozen=True):
    policy_id: str
    mode: str
    schema_version: int
    rules: JsonObject
    description: str = ""

    @property
    def content_id(self) -> str:
        """An id that changes with the rules, since a runtime keeps the first rules it was given for an id."""
        return f"{self.policy_id}+{digest([self.mode, self.schema_version, self.rules])[:12]}"
