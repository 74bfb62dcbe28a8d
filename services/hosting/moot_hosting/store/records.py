"""What is handed to a store and back."""

from typing import NamedTuple

from moot_shared.contracts.launch import Plan
from moot_shared.contracts.run import Run, Status


class Idempotency(NamedTuple):
    key: str
    fingerprint: str  # of the scenario, template and inputs


class Claim(NamedTuple):
    """The right to write a run."""

    run: Run
    plan: Plan
    cancel_reason: str | None


class Query(NamedTuple):
    status: Status | None
    scenario: str | None  # a pack, pack/scenario or pack/scenario@version
    limit: int
    cursor: int | None


class Disowned(Exception):
    """The run has ended or has another owner, so this writer's view of it is void."""
