"""What is handed to a store and back."""

from typing import NamedTuple

from msgspec.json import Decoder

from moot_shared.contracts.launch import Plan
from moot_shared.contracts.run import Event, Run, Status
from moot_shared.errors import Code, MootError

PRUNED_AT_ONCE = 200

decode_run = Decoder(Run).decode
decode_plan = Decoder(Plan).decode
decode_event = Decoder(Event).decode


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
    epoch: int


class Query(NamedTuple):
    status: Status | None
    scenario: str | None  # a pack, pack/scenario or pack/scenario@version
    limit: int
    cursor: int | None


class Disowned(Exception):
    """The run has another holder or is gone, so this writer's view of it is void."""

    def __init__(self, *, taken_over: bool) -> None:
        super().__init__("was taken over by another process" if taken_over else "is lost: the store no longer has it")
        self.taken_over = taken_over


class StoreUnavailable(MootError):
    def __init__(self, message: str) -> None:
        super().__init__(Code.SERVICE_UNAVAILABLE, message, {"retryAfterSeconds": 1})


def queue_full(limit: int) -> MootError:
    message = f"{limit} runs are waiting already; try again shortly, or raise MOOT_QUEUE_LIMIT"
    return MootError(Code.QUEUE_FULL, message, {"retryAfterSeconds": 1})


def not_found(run_id: str) -> MootError:
    return MootError(Code.RUN_NOT_FOUND, f"run not found: {run_id[:100]}")


def require_readable(what: object, found: int, newest: int) -> None:
    if found > newest:
        raise MootError(
            Code.INVALID_CONFIG, f"{what} has format {found}, and this Moot reads up to {newest}: upgrade Moot"
        )
