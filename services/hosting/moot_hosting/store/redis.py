"""The store that hosting's replicas share. `scripts.lua` holds its layout and its atomic operations.

A run is claimed under a lease, by Redis's own clock. Each claim has a new epoch, which voids the old one's writes.
"""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from importlib.resources import files
from typing import Any

from msgspec.json import encode
from msgspec.structs import replace
from redis import RedisError, ResponseError
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from moot_hosting.store.mail import Mail, decode_mail, mailbox
from moot_hosting.store.records import (
    PRUNED_AT_ONCE,
    Claim,
    Disowned,
    Idempotency,
    Query,
    StoreUnavailable,
    decode_event,
    decode_plan,
    decode_run,
    not_found,
    queue_full,
    require_readable,
)
from moot_hosting.store.wakeups import Wakeups
from moot_shared.contracts.launch import Plan
from moot_shared.contracts.run import Event, Run, RunPage
from moot_shared.errors import Code, MootError

log = logging.getLogger(__name__)

FORMAT_VERSION = 1

_TIMEOUT_SECONDS = 5
_BUNDLE_SECONDS = 30 * 24 * 3600  # since its last use; only unfinished runs need it
_ORPHANS_AT_ONCE = 20
_SCAN = 500


class RedisStore:
    shared = True

    def __init__(self, url: str, lease_ms: int) -> None:
        try:
            # No retries here: only the caller knows whether an operation whose answer was lost may be repeated.
            pool = BlockingConnectionPool.from_url(
                url,
                max_connections=64,
                timeout=_TIMEOUT_SECONDS,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError as error:
            message = "REDIS_URL is not valid: expected redis://HOST:PORT, rediss://HOST:PORT or unix://PATH"
            raise MootError(Code.INVALID_CONFIG, message) from error
        self._redis: Any = Redis.from_pool(pool)
        self._script = self._redis.register_script(files(__package__).joinpath("scripts.lua").read_text())
        self._lease_ms = lease_ms
        self._reachable_since: float | None = None
        self._listening: asyncio.Task[None] | None = None
        self.wakeups = Wakeups(poll_seconds=1)

    async def open(self) -> None:
        """Hosting starts without Redis, and is not ready until it has it."""
        try:
            await self.ping()
        except StoreUnavailable as error:
            log.warning("starting without Redis: %s", error)
        self._listening = asyncio.create_task(self._listen())

    async def ping(self) -> None:
        await self._call(self._redis.ping)

    async def aclose(self) -> None:
        if self._listening:
            self._listening.cancel()
            await asyncio.wait([self._listening])
        await self._redis.aclose()

    async def add(self, run: Run, plan: Plan, first: Event, idempotency: Idempotency | None, queue_limit: int) -> Run:
        key, fingerprint, _ = idempotency or ("", "", False)
        fields = (run.run_id, run.scenario_ref, encode(run), encode(plan), encode(first), queue_limit, key, fingerprint)
        displaced = ""
        while True:
            match await self._run("add", *fields, displaced):
                case [b"held", record, held_for] if idempotency:
                    if idempotency.repeats(earlier := decode_run(record), held_for.decode()):
                        return earlier
                    displaced = earlier.run_id
                case [b"full"]:
                    raise queue_full(queue_limit)
                case _:
                    return run

    async def claim(self) -> Claim | None:
        return next(iter(await self._take("claim")), None)

    async def claim_cancelled(self) -> list[Claim]:
        return await self._take("claim_cancelled")

    async def claim_orphans(self, most: int = 100) -> list[Claim]:
        """After an outage every lease has run out, so their holders first get a lease's time to renew them."""
        reachable_ms = (time.monotonic() - (self._reachable_since or math.inf)) * 1000
        return await self._take("claim_orphans", int(reachable_ms < self._lease_ms), min(most, _ORPHANS_AT_ONCE))

    async def renew(self, claims: Sequence[Claim]) -> dict[str, Disowned]:
        pairs = [part for claim in claims for part in (claim.run.run_id, claim.epoch)]
        standings = await self._run("renew", self._lease_ms, *pairs)
        return {
            claim.run.run_id: Disowned(taken_over=standing == b"taken")
            for claim, standing in zip(claims, standings, strict=True)
            if standing != b"ok"
        }

    async def release(self, claim: Claim) -> None:
        await self._run("release", claim.run.run_id, claim.epoch)

    async def write(self, claim: Claim, serial: int, event: Event, run: Run | None = None) -> None:
        change = (encode(run), run.status, int(run.ended)) if run else ("", "", 0)
        standing = await self._run("write", claim.run.run_id, claim.epoch, serial, encode(event), *change)
        if standing != b"ok":
            raise Disowned(taken_over=standing == b"taken")

    async def request_cancel(self, run_id: str, reason: str) -> None:
        await self._run("request_cancel", run_id, reason)

    async def cancel_requests(self) -> dict[str, str]:
        found = await self._call(self._redis.hgetall, "moot:cancels")
        return {run_id.decode(): reason.decode() for run_id, reason in found.items()}

    async def put_grants(self, run_id: str, purposes: dict[str, str]) -> None:
        await self._run("put_grants", run_id, *(part for grant in purposes.items() for part in grant))

    async def grant(self, run_id: str, digest: str) -> str | None:
        purpose = await self._call(self._redis.hget, f"moot:grants:{run_id}", digest)
        return purpose.decode() if purpose else None

    async def post(self, run_id: str, mail: Mail) -> None:
        await self._run("post", run_id, encode(mail), mailbox(run_id))

    async def mail(self, run_id: str, skip: int) -> list[Mail]:
        return [decode_mail(mail) for mail in await self._call(self._redis.lrange, f"moot:mail:{run_id}", skip, -1)]

    async def queued(self) -> int:
        return int(await self._call(self._redis.zcard, "moot:queue"))

    async def get(self, run_id: str) -> Run | None:
        record = await self._call(self._redis.hget, f"moot:run:{run_id}", "record")
        return decode_run(record) if record else None

    async def ids_starting(self, prefix: str) -> list[str]:
        found = await self._call(self._redis.zrangebylex, "moot:ids", f"[{prefix}", f"({prefix}\x7f", 0, 2)
        return [run_id.decode() for run_id in found]

    async def plan(self, run_id: str) -> Plan:
        if plan := await self._call(self._redis.hget, f"moot:run:{run_id}", "plan"):
            return decode_plan(plan)
        raise not_found(run_id)

    async def page(self, query: Query) -> RunPage:
        index = f"scenario:{query.scenario}" if query.scenario else f"status:{query.status}" if query.status else "all"
        step = _SCAN if query.scenario and query.status else query.limit + 1
        before = f"({query.cursor}" if query.cursor else "+inf"
        rows: list[tuple[bytes, bytes]] = []
        while len(rows) <= query.limit and (seen := await self._run("page", index, before, step, query.status or "")):
            rows += [(seq, record) for seq, record in seen if record]
            before = f"({seen[-1][0].decode()}"
        shown = rows[: query.limit]
        return RunPage([decode_run(record) for _, record in shown], shown[-1][0].decode() if rows != shown else None)

    async def events(self, run_id: str, after: int = 0) -> list[Event]:
        entries = await self._call(self._redis.xrange, f"moot:events:{run_id}", f"{max(after, 0) + 1}-0")
        return [replace(decode_event(entry[b"event"]), id=int(name.partition(b"-")[0])) for name, entry in entries]

    async def put_log(self, claim: Claim, participant_id: str, text: str) -> None:
        await self._run("put_log", claim.run.run_id, claim.epoch, participant_id, text)

    async def log(self, run_id: str, participant_id: str) -> str:
        return bytes(await self._call(self._redis.hget, f"moot:logs:{run_id}", participant_id) or b"").decode()

    async def put_bundle(self, digest: str, bundle: bytes) -> None:
        await self._call(self._redis.set, f"moot:bundle:{digest}", bundle, _BUNDLE_SECONDS)

    async def has_bundle(self, digest: str) -> bool:
        return bool(await self._call(self._redis.expire, f"moot:bundle:{digest}", _BUNDLE_SECONDS))

    async def bundle(self, digest: str) -> bytes:
        if bundle := await self._call(self._redis.get, f"moot:bundle:{digest}"):
            return bytes(bundle)
        raise MootError(Code.NOT_FOUND, "Redis has lost the agent's code; check that it evicts nothing")

    async def prune(self, age_seconds: float) -> int:
        return int(await self._run("prune", round(age_seconds * 1000), PRUNED_AT_ONCE))

    async def _take(self, operation: str, *arguments: int) -> list[Claim]:
        return [
            Claim(decode_run(record), decode_plan(plan), reason.decode() or None, epoch)
            for record, plan, reason, epoch in await self._run(operation, self._lease_ms, *arguments)
        ]

    async def _run(self, operation: str, *arguments: object) -> Any:
        return await self._call(self._script, [], [operation, *arguments])

    async def _call(self, command: Callable[..., Awaitable[Any]], *arguments: object) -> Any:
        try:
            with _keeping_cancellation():
                if self._reachable_since is None:
                    await self._check_format()
                return await command(*arguments)
        except ResponseError as error:  # such as a full memory, which reading and pruning get past
            raise StoreUnavailable(f"Redis refused the request: {error}") from error
        except (RedisError, OSError) as error:
            if self._reachable_since is not None:
                log.warning("lost Redis, and will keep trying: %s", error)
            self._reachable_since = None
            raise StoreUnavailable(f"cannot use Redis ({error or type(error).__name__}); try again shortly") from error

    async def _check_format(self) -> None:
        if found := await self._redis.get("moot:format"):
            require_readable("the data in Redis", int(found), FORMAT_VERSION)
        else:
            await self._redis.set("moot:format", FORMAT_VERSION, nx=True)
        if self._reachable_since is None:
            log.info("connected to Redis")
            self._reachable_since = time.monotonic()

    async def _listen(self) -> None:
        """Only a short cut: every reader also polls, so a lost message costs a second and no more."""
        while True:
            with contextlib.suppress(RedisError, OSError), _keeping_cancellation() as task:
                async with self._redis.pubsub(ignore_subscribe_messages=True) as channel:
                    await channel.subscribe("moot:wake")
                    while not task.cancelling():
                        if message := await channel.get_message(timeout=_TIMEOUT_SECONDS):
                            if message["type"] == "message":
                                self.wakeups.wake(message["data"].decode())
                        else:
                            await channel.ping()  # or a connection that died in silence would never be replaced
            await asyncio.sleep(0.5)


@contextlib.contextmanager
def _keeping_cancellation() -> Iterator[asyncio.Task[Any]]:
    """redis-py sends under `asyncio.wait_for`, which in Python 3.11 drops a cancellation that comes as it finishes."""
    task = asyncio.current_task()
    assert task
    before = task.cancelling()
    try:
        yield task
    finally:
        if task.cancelling() > before:
            raise asyncio.CancelledError
