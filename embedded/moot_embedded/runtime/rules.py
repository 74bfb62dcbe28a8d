"""What the policy rules of every mode have in common."""

from typing import Literal

import msgspec


def check_unsigned(name: str, number: int) -> None:
    # The bound is past the largest that msgspec's own constraints can state.
    if not 0 <= number < 2**64:
        raise ValueError(f"{name} must be 0 or more, and fit in 64 bits")


class CommitmentRules(msgspec.Struct, frozen=True):
    authority: Literal["initiator_only", "any_participant", "designated_role"] = "initiator_only"
    designated_roles: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.authority == "designated_role" and not self.designated_roles:
            raise ValueError("authority 'designated_role' needs sender ids in designated_roles")


class Rules(msgspec.Struct, frozen=True):
    """Each mode extends this. The fields are the keys that its policies may use."""

    commitment: CommitmentRules = CommitmentRules()
