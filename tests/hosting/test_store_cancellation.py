import asyncio

import pytest

from moot_hosting.store.redis import RedisStore


@pytest.mark.anyio
async def test_a_task_that_is_cancelled_at_any_step_of_a_redis_call_stops(redis_server):
    """A reader that went on would keep its run from ever ending."""
    store = RedisStore(redis_server.url, lease_ms=15_000)
    try:
        for steps in range(30):
            await store.ping()
            reader = asyncio.create_task(store.mail("run", 0))
            for _ in range(steps):
                await asyncio.sleep(0)
            if reader.cancel():
                await asyncio.wait([reader])
                assert reader.cancelled(), f"after {steps} steps"
    finally:
        await store.aclose()
