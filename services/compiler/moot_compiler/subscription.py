"""Keeps up with the catalog's snapshot, and holds on to the last one while the catalog is away."""

import asyncio
import logging
from collections import deque
from time import monotonic

import msgspec

from moot_compiler.edition import Edition
from moot_compiler.settings import CompilerSettings
from moot_shared.client import ServiceClient
from moot_shared.contracts.agent import Bundle
from moot_shared.errors import Code, MootError
from moot_shared.freshness import Fresh
from moot_shared.snapshot_cache import SnapshotCache

SNAPSHOT_PATH = "/registry/snapshot"
LONGEST_TTL_MS = 1000  # the catalog has the TTL too; a second full one would double the wait for an edit
PATIENCE_SECONDS = 2.0
KEPT_SNAPSHOTS = 8

log = logging.getLogger("moot.compiler")


class Subscription:
    def __init__(self, settings: CompilerSettings) -> None:
        self._catalog = ServiceClient("the catalog", settings.catalog_url, settings.neighbour_key)
        self._cache = SnapshotCache(settings.redis_url) if settings.redis_url else None
        self._environment = settings.node_env
        self._fresh = Fresh(self._refresh, min(settings.registry_cache_ttl_ms, LONGEST_TTL_MS))
        self._edition: Edition | None = None
        self._recent_bundles: deque[dict[str, Bundle]] = deque(maxlen=KEPT_SNAPSHOTS)
        self._check: asyncio.Task[None] | None = None
        self._slow = False
        self.outage: str | None = None  # why the edition may be out of date

    async def current(self) -> Edition:
        return await self._fresh.get()

    def invalidate(self) -> None:
        self._fresh.invalidate()

    async def bundle(self, digest: str) -> Bundle:
        if not any(digest in bundles for bundles in self._recent_bundles):
            # Another replica may have planned the run from a snapshot that this one has yet to see.
            self.invalidate()
            await self.current()
        for bundles in self._recent_bundles:
            if digest in bundles:
                return bundles[digest]
        raise MootError(Code.NOT_FOUND, f"bundle not found: {digest[:64]}; the agent's code has changed, so run again")

    async def aclose(self) -> None:
        if self._check:
            self._check.cancel()
            await asyncio.wait([self._check])
        await self._catalog.aclose()
        if self._cache:
            await self._cache.aclose()

    async def _refresh(self) -> Edition:
        if self._check is None or self._check.done():
            self._check = asyncio.create_task(self._check_catalog())
        if self._edition is None:
            await self._check
        elif not self._slow:
            # One wait finds out that the catalog hangs. Until it answers again, checks go on in the background.
            done, _ = await asyncio.wait([self._check], timeout=PATIENCE_SECONDS)
            if done:
                self._check.result()
            else:
                self._slow = True
                self._report(f"the catalog did not answer within {PATIENCE_SECONDS:g} s")
        if self._edition is None:
            raise MootError(Code.SERVICE_UNAVAILABLE, f"the compiler has no scenarios yet: {self.outage}")
        return self._edition

    async def _check_catalog(self) -> None:
        started = monotonic()
        try:
            if content := await self._newer_content():
                self._edition = Edition(content, self._environment)
                self._recent_bundles.appendleft(self._edition.snapshot.bundles)
        except MootError as error:
            refused = "" if error.code is Code.SERVICE_UNAVAILABLE else "the catalog refused the compiler: "
            self._report(refused + error.message)
        except msgspec.DecodeError as error:
            self._report(f"CATALOG_URL serves no snapshot that this version of Moot can read ({error})")
        else:
            self._report(None)
        self._slow = self.outage is not None and monotonic() - started >= PATIENCE_SECONDS

    async def _newer_content(self) -> bytes | None:
        held = self._edition.digest if self._edition else None
        if self._cache:
            async with self._catalog.stream("HEAD", SNAPSHOT_PATH) as response:
                await response.aread()  # or the connection is not kept
            digest = response.headers.get("etag", "").removeprefix("W/").strip('"')
            if digest == held:
                return None
            if content := await self._cache.get(digest):
                return content
        condition = {"if-none-match": f'"{held}"'} if held else None
        async with self._catalog.stream("GET", SNAPSHOT_PATH, headers=condition) as response:
            content = await response.aread()
        if response.status_code == 304:
            return None
        if not content:
            raise MootError(Code.SERVICE_UNAVAILABLE, f"CATALOG_URL answered {response.status_code} with no snapshot")
        return content

    def _report(self, outage: str | None) -> None:
        if outage and not self.outage:
            log.warning("cannot check for changed scenarios: %s", outage)
        elif self.outage and not outage:
            log.info("the catalog answers again")
        self.outage = outage
