"""Snapshots in Redis, by digest. Redis only ever saves a download, so any trouble with it is a miss."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Any

from moot_shared.errors import Code, MootError

EXPIRY_SECONDS = 24 * 3600
TIMEOUT_SECONDS = 0.5
PAUSE_SECONDS = 2  # how long Redis is left alone after it was too slow

log = logging.getLogger("moot.cache")


class SnapshotCache:
    """With no URL it holds nothing."""

    def __init__(self, redis_url: str | None) -> None:
        self._redis = None
        self._paused_until = 0.0
        if redis_url:
            # Importing redis takes a tenth of a second, which a laptop's stack should not pay.
            from redis.asyncio import Redis
            from redis.asyncio.retry import Retry
            from redis.backoff import NoBackoff

            try:
                # The one retry replaces a pooled connection that a restart of Redis has closed.
                self._redis = Redis.from_url(redis_url, retry=Retry(NoBackoff(), 1))
            except ValueError as error:
                message = "REDIS_URL is not valid: expected redis://HOST:PORT, rediss://HOST:PORT or unix://PATH"
                raise MootError(Code.INVALID_CONFIG, message) from error

    async def get(self, digest: str) -> bytes | None:
        content: bytes | None = await self._attempt(lambda redis: redis.get(_key(digest)))
        if content is not None and hashlib.sha256(content).hexdigest() != digest:
            log.warning("ignoring snapshot %s in Redis: its content has another digest", digest)
            return None
        return content

    async def put(self, digest: str, content: bytes) -> None:
        await self._attempt(lambda redis: redis.set(_key(digest), content, ex=EXPIRY_SECONDS))

    async def aclose(self) -> None:
        if self._redis is not None:
            await self._redis.aclose()

    async def _attempt(self, command: Callable[[Any], Awaitable[Any]]) -> Any:
        if self._redis is None or monotonic() < self._paused_until:
            return None
        from redis import RedisError

        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await command(self._redis)
        except TimeoutError:
            self._paused_until = monotonic() + PAUSE_SECONDS
            log.warning("going on without Redis: no answer within %s s", TIMEOUT_SECONDS)
        except (RedisError, OSError) as error:
            log.warning("going on without Redis: %s", error)
        return None


def _key(digest: str) -> str:
    return f"moot:snapshot:{digest}"
