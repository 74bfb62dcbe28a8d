"""Keeps the publication in step with the files, and lets Redis and the compiler know."""

import asyncio
import logging
from time import monotonic

from moot_catalog.loader import Loader
from moot_catalog.manifests import Interpreters
from moot_catalog.publication import Publication
from moot_catalog.roots import require_packs_folder
from moot_catalog.settings import CatalogSettings
from moot_shared.client import ServiceClient
from moot_shared.errors import MootError
from moot_shared.freshness import Fresh
from moot_shared.snapshot_cache import SnapshotCache

COMPILER_TIMEOUT_SECONDS = 2
LOGGED_PROBLEMS = 20
PATIENCE_SECONDS = 0.25

log = logging.getLogger("moot.catalog")


class Publisher:
    def __init__(self, settings: CatalogSettings) -> None:
        require_packs_folder(settings.packs_dir)
        self._settings = settings
        interpreters = Interpreters(settings.example_agent_python_path, settings.example_agent_node_path)
        self._loader = Loader(settings.packs_dir, interpreters=interpreters)
        self._cache = SnapshotCache(settings.redis_url)
        self._fresh = Fresh(self._refresh, settings.registry_cache_ttl_ms)
        self._latest: Publication | None = None
        self._afresh = False
        self._waiting = 0
        self._loading: tuple[asyncio.Future[Publication], float] | None = (
            None  # with the time at which it counts as long
        )

    async def current(self) -> Publication:
        """With a TTL, one caller waits for the reload and the others have the publication that is being replaced."""
        if self._waiting and self._latest and self._settings.registry_cache_ttl_ms and not self._afresh:
            return self._latest
        self._waiting += 1
        try:
            return await self._fresh.get()
        finally:
            self._waiting -= 1

    async def listed(self) -> Publication:
        """As `current`, except that a long reload which another caller began does not hold a listing up."""
        if self._loading and self._latest and not self._loading[0].done():
            load, long_at = self._loading
            done, _ = await asyncio.wait([load], timeout=max(0, long_at - monotonic()))
            if not done:
                return self._latest
        return await self.current()

    async def invalidate(self) -> None:
        self._afresh = True
        self._fresh.invalidate()
        await self.current()
        if url := self._settings.compiler_url:
            compiler = ServiceClient("the compiler", url, self._settings.neighbour_key, COMPILER_TIMEOUT_SECONDS)
            try:
                async with compiler.stream("POST", "/launch/invalidate"):
                    pass
            except MootError as error:
                log.warning("the compiler was not told to invalidate, and will catch up by itself: %s", error)
            finally:
                await compiler.aclose()

    async def aclose(self) -> None:
        await self._cache.aclose()

    async def _refresh(self) -> Publication:
        afresh, self._afresh = self._afresh, False
        load = asyncio.ensure_future(asyncio.to_thread(self._load, afresh))
        self._loading = load, monotonic() + PATIENCE_SECONDS
        publication = await load
        if publication is not self._latest:
            self._log_new_problems(publication)
            await self._cache.put(publication.digest, publication.snapshot)
            self._latest = publication
        return publication

    def _load(self, afresh: bool) -> Publication:
        catalog = self._loader.load(afresh)
        return self._latest if self._latest and self._latest.catalog is catalog else Publication(catalog)

    def _log_new_problems(self, publication: Publication) -> None:
        known = set(self._latest.catalog.problems if self._latest else ())
        errors = [each for each in publication.catalog.problems if each.severity == "error" and each not in known]
        for error in errors[:LOGGED_PROBLEMS]:
            log.warning("%s", error)
        if len(errors) > LOGGED_PROBLEMS:
            log.warning("%d more errors in the packs: see /registry/problems", len(errors) - LOGGED_PROBLEMS)
