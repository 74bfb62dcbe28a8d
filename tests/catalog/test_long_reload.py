import asyncio
import shutil
import threading

import pytest

from moot_catalog.loader import Loader
from moot_catalog.publisher import Publisher
from moot_catalog.settings import CatalogSettings
from tests.support.parts import REPOSITORY


@pytest.mark.anyio
async def test_listings_are_answered_while_a_long_reload_runs(tmp_path, monkeypatch):
    packs = shutil.copytree(REPOSITORY / "packs", tmp_path / "packs")
    publisher = Publisher(CatalogSettings.from_env({"PACKS_DIR": str(packs)}))
    before = await publisher.current()
    began, may_end, load = threading.Event(), threading.Event(), Loader.load
    monkeypatch.setattr(Loader, "load", lambda *args: (began.set(), may_end.wait(30), load(*args))[-1])

    shutil.rmtree(packs / "claims")
    first = asyncio.create_task(publisher.listed())
    await asyncio.to_thread(began.wait)
    assert await publisher.listed() is before
    assert not first.done()
    may_end.set()
    assert "claims" not in (await first).catalog.snapshot.packs
    await publisher.aclose()
