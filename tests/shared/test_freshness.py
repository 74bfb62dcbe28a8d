import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moot_shared import freshness
from moot_shared.freshness import Fresh


class Source:
    """A refresh gives the version that stood when it began, and ends when it is released."""

    def __init__(self):
        self.version = self.calls = self.running = 0
        self.released = asyncio.Event()

    async def refresh(self):
        seen = self.version
        self.calls += 1
        self.running += 1
        assert self.running == 1
        await self.released.wait()
        self.running -= 1
        return seen


async def settle():
    for _ in range(5):
        await asyncio.sleep(0)


@pytest.mark.anyio
async def test_at_zero_those_who_come_during_a_refresh_share_the_next():
    source = Source()
    fresh = Fresh(source.refresh, 0)
    early = asyncio.gather(fresh.get(), fresh.get())
    await settle()
    source.version = 1
    late = asyncio.gather(*(fresh.get() for _ in range(10)))
    await settle()
    source.released.set()
    assert (await early, await late, source.calls) == ([0, 0], [1] * 10, 2)


@pytest.mark.anyio
async def test_a_value_is_reused_until_it_expires(monkeypatch):
    source = Source()
    source.released.set()
    fresh = Fresh(source.refresh, 1000)
    for now, expected in [(10, 10), (10.9, 10), (11.1, 11.1)]:
        monkeypatch.setattr(freshness, "monotonic", lambda now=now: now)
        source.version = now
        assert await fresh.get() == expected


@pytest.mark.anyio
async def test_a_failure_is_not_kept():
    divisors = iter([0, 2])

    async def refresh():
        return 10 // next(divisors)

    fresh = Fresh(refresh, 60_000)
    with pytest.raises(ZeroDivisionError):
        await fresh.get()
    assert await fresh.get() == 5


@given(
    st.sampled_from([0, 60_000]), st.lists(st.sampled_from(["ask", "edit", "tick", "release", "leave"]), max_size=40)
)
def test_nobody_gets_a_value_older_than_an_edit_made_before_they_asked(ttl_ms, steps):
    async def play():
        source = Source()
        fresh = Fresh(source.refresh, ttl_ms)
        callers = []
        for step in ["ask", *steps, "ask"]:
            if step == "ask":
                callers.append((source.version, asyncio.create_task(fresh.get())))
            elif step == "edit":
                source.version += 1
                if ttl_ms:
                    fresh.invalidate()
            elif step == "release":
                source.released.set()
                source.released.clear()
            elif step == "leave" and callers:
                callers.pop()[1].cancel()
            else:
                await asyncio.sleep(0)
        source.released.set()
        for version, caller in callers:
            assert await caller >= version

    asyncio.run(play())
