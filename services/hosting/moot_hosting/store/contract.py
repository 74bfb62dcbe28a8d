"""What hosting needs from a store. Every operation is atomic."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, TypeVar

from moot_hosting.store.mail import Mail
from moot_hosting.store.records import Claim, Disowned, Idempotency, Query, StoreUnavailable
from moot_hosting.store.wakeups import Wakeups
from moot_shared.contracts.launch import Plan
from moot_shared.contracts.run import Event, Run, RunPage

T = TypeVar("T")

QUEUE = "queue"  # the name under which workers wait for wake-ups
_RETRY_SECONDS = 0.2


class Store(Protocol):
    shared: bool  # whether its users are replicas of one service, so that any of them can run any run
    wakeups: Wakeups

    async def open(self) -> None: ...

    async def ping(self) -> None: ...

    async def aclose(self) -> None: ...

    async def add(self, run: Run, plan: Plan, first: Event, idempotency: Idempotency | None, queue_limit: int) -> Run:
        """Queue the run, or give the earlier one that has its idempotency key."""

    async def claim(self) -> Claim | None:
        """The run that has waited longest."""

    async def claim_cancelled(self) -> list[Claim]:
        """Runs that were cancelled while they waited."""

    async def claim_orphans(self, most: int = 100) -> list[Claim]:
        """Unfinished runs whose holder has died or let them go. `most` binds a shared store, whose orphans are run."""

    async def renew(self, claims: Sequence[Claim]) -> dict[str, Disowned]:
        """Show that their holder is alive. Gives those that are no longer its own, by run id."""

    async def release(self, claim: Claim) -> None:
        """Make the run an orphan now."""

    async def write(self, claim: Claim, serial: int, event: Event, run: Run | None = None) -> None:
        """Append an event and, where it changed, replace the record. Nothing is written after the final status.

        `serial` counts the claim's writes from 1, so that one whose answer was lost can be tried again.
        """

    async def request_cancel(self, run_id: str, reason: str) -> None: ...

    async def cancel_requests(self) -> dict[str, str]:
        """The reasons, by run id, for unfinished runs."""

    async def put_grants(self, run_id: str, purposes: dict[str, str]) -> None:
        """`purposes` is by the digest of a token."""

    async def grant(self, run_id: str, digest: str) -> str | None: ...

    async def post(self, run_id: str, mail: Mail) -> None:
        """Mail for a run that has ended is dropped."""

    async def mail(self, run_id: str, skip: int) -> list[Mail]: ...

    async def queued(self) -> int: ...

    async def get(self, run_id: str) -> Run | None: ...

    async def ids_starting(self, prefix: str) -> list[str]:
        """Two at most: enough to tell whether the prefix is unique."""

    async def plan(self, run_id: str) -> Plan: ...

    async def page(self, query: Query) -> RunPage: ...

    async def events(self, run_id: str, after: int = 0) -> list[Event]: ...

    async def put_log(self, claim: Claim, participant_id: str, text: str) -> None: ...

    async def log(self, run_id: str, participant_id: str) -> str: ...

    async def put_bundle(self, digest: str, bundle: bytes) -> None: ...

    async def has_bundle(self, digest: str) -> bool: ...

    async def bundle(self, digest: str) -> bytes: ...

    async def prune(self, age_seconds: float) -> int:
        """Delete some of the runs that ended longer ago, whole. Gives how many."""


async def patiently(operation: Callable[[], Awaitable[T]]) -> T:
    """Waits out an outage of the store. The caller keeps the deadline."""
    while True:
        try:
            return await operation()
        except StoreUnavailable:
            await asyncio.sleep(_RETRY_SECONDS)
