"""One behaviour suite for both stores."""

import asyncio
import random
import uuid
from contextlib import AsyncExitStack

import msgspec
import pytest
import redis

from moot_catalog.loader import Loader
from moot_compiler.edition import Edition
from moot_hosting import lifecycle
from moot_hosting.runs.desk import _new_run
from moot_hosting.runs.journal import now
from moot_hosting.store.mail import Ready, mailbox
from moot_hosting.store.presence import Presence
from moot_hosting.store.records import Disowned, Idempotency, Query, StoreUnavailable
from moot_hosting.store.redis import RedisStore
from moot_hosting.store.sqlite import SqliteStore
from moot_shared.contracts.launch import CompileRequest
from moot_shared.contracts.run import Event, Outcome
from moot_shared.errors import Code, MootError
from tests.support.parts import REPOSITORY

pytestmark = pytest.mark.anyio

STARTER, FRAUD = "starter/expense-approval@1.0.0", "fraud/high-value-new-device@1.0.0"
APPROVED = Outcome("approve", True, "", [])
LEASE_MS = 300


@pytest.fixture(scope="module")
def edition():
    return Edition(msgspec.json.encode(Loader(REPOSITORY / "packs").load().snapshot), "test")


class Stores:
    """Opens the same store as several processes would."""

    def __init__(self, kind, request, folder, edition, cleanup):
        self.server = request.getfixturevalue("redis_server") if kind == "redis" else None
        self.folder, self.edition, self.cleanup, self.presences = folder, edition, cleanup, {}

    async def open(self):
        presence = Presence(self.folder / "hosts")
        store = RedisStore(self.server.url, LEASE_MS) if self.server else SqliteStore(self.folder / "runs.db", presence)
        await store.open()
        self.presences[store] = presence
        self.cleanup.push_async_callback(store.aclose)
        return store

    def die(self, store):
        """It also stops renewing, which is all that Redis goes by."""
        self.presences[store].close()

    async def add(self, store, ref=STARTER, idempotency=None, limit=1000):
        plan = self.edition.plan(CompileRequest(ref), str(uuid.uuid4()), None)
        run = _new_run(plan, None, has_model=False)
        return await store.add(run, plan, Event(0, "run.queued", now()), idempotency, limit)


@pytest.fixture(params=["sqlite", "redis"])
async def stores(request, tmp_path, edition):
    async with AsyncExitStack() as cleanup:
        yield Stores(request.param, request, tmp_path, edition, cleanup)


@pytest.fixture
async def store(stores):
    return await stores.open()


async def finish(store, claim, ending=APPROVED, serial=1):
    run, event = lifecycle.finish(claim.run, ending, now())
    await store.write(claim, serial, event, run)
    return run


async def orphans(store):
    async with asyncio.timeout(20):
        while not (claims := await store.claim_orphans()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return claims


async def test_runs_are_claimed_once_each_oldest_first(stores, store):
    added = [await stores.add(store) for _ in range(20)]
    assert await store.queued() == 20
    first = await store.claim()
    assert (first.run, first.plan) == (added[0], await store.plan(added[0].run_id))
    rest = await asyncio.gather(*(store.claim() for _ in range(25)))
    assert sorted(claim.run.run_id for claim in rest if claim) == sorted(run.run_id for run in added[1:])


async def test_a_full_queue_refuses_and_keeps_nothing(stores, store):
    await stores.add(store, limit=1)
    with pytest.raises(MootError) as refusal:
        await stores.add(store, idempotency=Idempotency("k", "a", False), limit=1)
    assert refusal.value.code is Code.QUEUE_FULL
    await store.claim()
    await stores.add(store, idempotency=Idempotency("k", "b", False), limit=1)


@pytest.mark.parametrize("retries", [False, True])
async def test_an_idempotency_key_names_one_run(stores, store, retries):
    key = Idempotency("k", "same", retries)
    runs = await asyncio.gather(*(stores.add(store, idempotency=key) for _ in range(5)))
    assert len({run.run_id for run in runs}) == 1
    with pytest.raises(MootError, match="another scenario"):
        await stores.add(store, idempotency=key._replace(fingerprint="other"))
    await finish(store, await store.claim(), lifecycle.cancelled("enough"))
    assert ((await stores.add(store, idempotency=key)).run_id != runs[0].run_id) == retries


async def test_events_are_numbered_and_nothing_follows_the_final_status(stores, store):
    run = await stores.add(store)
    claim = await store.claim()
    await store.write(claim, 1, Event(0, "message", now(), data={"text": "Zoë\n\0", "big": 2**62}))
    final = await finish(store, claim, serial=2)
    with pytest.raises(Disowned):
        await finish(store, claim, lifecycle.cancelled("late"), serial=3)
    events = await store.events(run.run_id)
    assert [(event.id, event.type) for event in events] == [(1, "run.queued"), (2, "message"), (3, "run.complete")]
    assert events[1].data == {"text": "Zoë\n\0", "big": 2**62}
    assert await store.events(run.run_id, after=2) == events[2:]
    assert await store.get(run.run_id) == final == events[2].run


async def test_a_dead_holders_run_is_taken_over_and_its_writes_are_then_refused(stores, store):
    other = await stores.open()
    run = await stores.add(store)
    stale = await store.claim()
    stores.die(store)
    [claim] = await orphans(other)
    assert claim.run == run
    with pytest.raises(Disowned):
        await finish(store, stale)
    await store.put_log(stale, "ann", "stale")
    await store.release(stale)
    assert (await store.renew([stale]))[run.run_id].taken_over
    await finish(other, claim, lifecycle.cancelled("lost"))
    assert ((await store.get(run.run_id)).status, await store.log(run.run_id, "ann")) == ("cancelled", "")


async def test_a_live_holder_keeps_its_run_for_many_leases_until_it_lets_go(stores, store):
    other = await stores.open()
    await stores.add(store)
    claim = await store.claim()
    for _ in range(20):
        await asyncio.sleep(LEASE_MS / 5000)
        assert await store.renew([claim]) == {}
        assert await other.claim_orphans() == []
    await store.release(claim)
    assert [each.run for each in await other.claim_orphans()] == [claim.run]


async def test_a_cancel_is_kept_until_the_run_ends(stores, store):
    live, waiting, untouched = [await stores.add(store) for _ in range(3)]
    claim, other = await store.claim(), await stores.open()
    for run, reason in ((live, "first"), (live, "second"), (waiting, "unwanted")):
        await other.request_cancel(run.run_id, reason)
    assert await store.cancel_requests() == {live.run_id: "first", waiting.run_id: "unwanted"}
    assert [(each.run, each.cancel_reason) for each in await store.claim_cancelled()] == [(waiting, "unwanted")]
    assert (await store.claim()).run == untouched
    await finish(store, claim)
    await other.request_cancel(live.run_id, "late")
    assert live.run_id not in await store.cancel_requests()


async def test_mail_reaches_the_holder_in_order_while_the_run_lives(stores, store):
    run, other = await stores.add(store), await stores.open()
    with store.wakeups.watch(mailbox(run.run_id)) as changed:
        for name in "ab":
            await other.post(run.run_id, Ready(name))
        await changed()
    assert (await store.mail(run.run_id, 0), await store.mail(run.run_id, 1)) == (
        [Ready("a"), Ready("b")],
        [Ready("b")],
    )
    await finish(store, await store.claim())
    await other.post(run.run_id, Ready("c"))
    assert await store.mail(run.run_id, 0) == []


async def test_pages_agree_with_a_plain_filter(stores, store):
    rng, runs = random.Random(7), []
    for _ in range(30):
        await stores.add(store, rng.choice([STARTER, FRAUD]))
        claim = await store.claim()
        ending = rng.choice([None, APPROVED, lifecycle.cancelled("no")])
        runs.insert(0, await finish(store, claim, ending) if ending else claim.run)
    for status in (None, "queued", "completed", "failed"):
        for scenario in (None, "fraud", "starter/expense-approval", FRAUD):
            found, cursor = [], None
            while not found or cursor:
                page = await store.page(Query(status, scenario, 4, cursor and int(cursor)))
                found, cursor = [*found, page.runs], page.next_cursor
            wanted = [
                run for run in runs if status in (None, run.status) and run.scenario_ref.startswith(scenario or "")
            ]
            assert [run for page in found for run in page] == wanted
    assert await store.ids_starting(runs[0].run_id[:12]) == [runs[0].run_id]


async def test_pruning_removes_an_ended_run_whole_and_no_other(stores, store):
    old = await stores.add(store, idempotency=Idempotency("k", "a", False))
    claim, live = await store.claim(), await stores.add(store)
    await store.put_grants(old.run_id, {"digest": "cancel"})
    await store.put_log(claim, "ann", "words")
    await finish(store, claim)
    assert (await store.prune(3600), await store.grant(old.run_id, "digest")) == (0, "cancel")
    assert await store.prune(0) == 1
    left = [await store.get(old.run_id), await store.grant(old.run_id, "digest"), await store.log(old.run_id, "ann")]
    assert not any([*left, await store.events(old.run_id), await store.ids_starting(old.run_id)])
    assert (await store.page(Query(None, None, 9, None))).runs == [live]
    assert (await stores.add(store, idempotency=Idempotency("k", "b", False))).run_id != old.run_id
    if stores.server:
        with redis.Redis.from_url(stores.server.url) as raw:
            assert raw.keys(f"*{old.run_id}*") == []


async def test_bundles_are_kept_by_digest(store):
    assert not await store.has_bundle("d")
    await store.put_bundle("d", b"code")
    assert (await store.has_bundle("d"), await store.bundle("d")) == (True, b"code")


@pytest.mark.parametrize("stores", ["redis"], indirect=True)
class TestRedis:
    async def test_a_write_whose_answer_was_lost_can_be_repeated(self, stores, store):
        run = await stores.add(store)
        claim = await store.claim()
        for _ in range(2):
            await finish(store, claim)
        assert len(await store.events(run.run_id)) == 2

    async def test_an_outage_is_reported_and_an_empty_redis_disowns(self, stores, store):
        await stores.add(store)
        claim = await store.claim()
        stores.server.kill()
        with pytest.raises(StoreUnavailable):
            await store.ping()
        stores.server.start()
        assert not (await store.renew([claim]))[claim.run.run_id].taken_over

    async def test_a_full_redis_takes_no_run_but_ends_and_prunes_those_it_has(self, stores, store):
        run = await stores.add(store)
        claim = await store.claim()
        with redis.Redis.from_url(stores.server.url) as raw:
            raw.config_set("maxmemory", 1)
        with pytest.raises(StoreUnavailable):
            await stores.add(store)
        assert await store.renew([claim]) == {}
        await finish(store, claim)
        assert (await store.get(run.run_id)).ended
        assert await store.prune(0) == 1

    async def test_a_newer_format_is_refused(self, stores):
        with redis.Redis.from_url(stores.server.url) as raw:
            raw.set("moot:format", 99)
        with pytest.raises(MootError, match="upgrade Moot"):
            await stores.open()
