import hashlib
import signal
import subprocess
import sys

import pytest
import redis

from moot_shared.errors import MootError
from moot_shared.snapshot_cache import SnapshotCache

CONTENT = b'{"packs": {}}'
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
async def cache(redis_server):
    cache = SnapshotCache(redis_server.url)
    await cache.put(DIGEST, CONTENT)
    yield cache
    await cache.aclose()


@pytest.mark.anyio
async def test_a_value_comes_back_expires_and_must_match_its_digest(cache, redis_server):
    assert await cache.get(DIGEST) == CONTENT
    assert await cache.get("0" * 64) is None
    with redis.Redis.from_url(redis_server.url) as raw:
        (key,) = raw.keys()
        assert raw.ttl(key) > 0
        raw.set(key, b"something else")
    assert await cache.get(DIGEST) is None


@pytest.mark.anyio
async def test_a_dead_redis_is_a_miss_and_a_restarted_one_is_used_again(cache, redis_server):
    redis_server.kill()
    await cache.put(DIGEST, CONTENT)
    assert await cache.get(DIGEST) is None
    redis_server.start()
    await cache.put(DIGEST, CONTENT)
    assert await cache.get(DIGEST) == CONTENT


@pytest.mark.anyio
async def test_a_frozen_redis_is_waited_for_only_once(cache, redis_server, caplog):
    redis_server.process.send_signal(signal.SIGSTOP)
    try:
        assert [await cache.get(DIGEST) for _ in range(3)] == [None] * 3
    finally:
        redis_server.process.send_signal(signal.SIGCONT)
    assert caplog.text.count("no answer within") == 1


def test_a_bad_url_is_refused_without_repeating_its_password():
    with pytest.raises(MootError, match="REDIS_URL") as raised:
        SnapshotCache("user:hunter2@localhost")
    assert "hunter2" not in raised.value.message


def test_redis_is_imported_only_when_used():
    script = "import sys, moot_shared.snapshot_cache as m; m.SnapshotCache(None); print('redis' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
