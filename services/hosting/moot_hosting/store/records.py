"""What is handed to a store and back."""

from typing import NamedTuple

from moot_shared.contracts.launch import Plan
from moot_shared.contracts.run import Run, Status
from moot_shared.errors import Code, MootError


class Idempotency(NamedTuple):
    key: str
    fingerprint: str  # of the scenario, template and inputs
    retries: bool  # whether a failed or cancelled run gives the key up

    def repeats(self, earlier: Run, fingerprint: str) -> bool:
        """Whether the request is to be answered with the earlier run that has its key."""
        if self.retries and earlier.error:
            return False
        if fingerprint != self.fingerprint:
            raise MootError(
                Code.IDEMPOTENCY_CONFLICT,
                f"this idempotency key started run {earlier.run_id}, with another scenario, template or inputs; "
                "use a new key for a new request",
                {"runId": earlier.run_id},
            )
        return True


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
