import asyncio
import uuid
from contextlib import aclosing

import msgspec
import pytest

from moot_compiler import subscription
from moot_compiler.app import create_app
from moot_compiler.settings import CompilerSettings
from moot_shared.contracts.agent import Bundle
from moot_shared.errors import MootError
from moot_shared.snapshot_cache import SnapshotCache
from tests.compiler.snapshots import REF, StubCatalog, snapshot
from tests.shared.serving import serving
from tests.support.waiting import free_port, until


@pytest.fixture
def catalog():
    stub = StubCatalog()
    with serving(stub.app()) as client:
        stub.url = str(client.base_url)
        yield stub
        stub.answering.set()


def compiler_of(url, **settings):
    return serving(create_app(CompilerSettings(catalog_url=url, **settings)))


@pytest.fixture
def compiler(catalog):
    with compiler_of(catalog.url) as client:
        yield client


def plan(compiler, **body):
    response = compiler.post("/launch/plan", json={"scenarioRef": REF, **body})
    assert response.status_code == 201, response.text
    return response.json()


def title(compiler):
    return plan(compiler)["launch"]["display"]["title"]


def test_each_launch_gets_a_new_session_id_unless_one_is_given(compiler):
    def compile_with(**params):
        body = {"scenarioRef": REF, "templateId": None, "mode": None, "submitToControlPlane": False}
        return compiler.post("/launch/compile", json=body, params=params)

    first, second = compile_with(), compile_with()
    session_id = first.json()["sessionId"]
    assert (first.status_code, uuid.UUID(session_id).version) == (201, 4)
    assert second.json()["sessionId"] != session_id
    assert compile_with(sessionId=session_id).content == first.content
    assert compile_with(sessionId="a" * 22).json()["sessionId"] == "a" * 22
    for refused_by_the_runtime in ("short", "", session_id.upper(), str(uuid.UUID(int=0))):
        assert compile_with(sessionId=refused_by_the_runtime).status_code == 400


def test_refusals(compiler):
    for body, status, code in [
        ({"scenarioRef": "loans/review"}, 400, "INVALID_SCENARIO_REF"),
        ({"scenarioRef": "lones/review@1.0.0"}, 404, "PACK_NOT_FOUND"),
        ({"scenarioRef": "loans/other@1.0.0"}, 404, "SCENARIO_NOT_FOUND"),
        ({"scenarioRef": "loans/review@2.0.0"}, 404, "VERSION_NOT_FOUND"),
        ({"templateId": "lax"}, 404, "TEMPLATE_NOT_FOUND"),
        ({"template_id": "strict"}, 400, "BAD_REQUEST"),
        ({"inputs": {"amount": "5"}}, 400, "VALIDATION_ERROR"),
    ]:
        response = compiler.post("/launch/compile", json={"scenarioRef": REF} | body)
        assert (response.status_code, response.json()["errorCode"]) == (status, code)


def test_a_plan_pins_all_that_a_run_needs(compiler, catalog):
    strict = plan(compiler, templateId="strict", mode="live", inputs={"extra": 1})
    assert (strict["inputs"], strict["snapshotDigest"]) == ({"amount": 5, "extra": 1}, catalog.digest)
    assert (strict["agents"]["scorer"]["bundle"], strict["policy"]["policy_id"]) == ("v1", "policy.all")
    assert (strict["launch"]["mode"], strict["stale"]) == ("live", "strict.yaml:3: bad indent")
    assert (plan(compiler)["policy"], plan(compiler)["stale"]) == (None, None)


def test_an_edit_shows_on_the_next_request_and_nothing_else_is_downloaded(compiler, catalog):
    assert [title(compiler), title(compiler)] == ["Review", "Review"]
    catalog.content = snapshot("Edited")
    assert title(compiler) == "Edited"
    assert catalog.calls == [("GET", 200), ("GET", 304), ("GET", 200)]


def test_with_a_ttl_an_edit_shows_after_an_invalidation(catalog, monkeypatch):
    monkeypatch.setattr(subscription, "LONGEST_TTL_MS", 600_000)
    with compiler_of(catalog.url, registry_cache_ttl_ms=600_000) as compiler:
        assert title(compiler) == "Review"
        catalog.content = snapshot("Edited", code="v2")
        assert (title(compiler), len(catalog.calls)) == ("Review", 1)
        assert compiler.post("/launch/invalidate").status_code == 204
        assert title(compiler) == "Edited"
        catalog.content = snapshot(code="planned-by-another-replica")
        assert compiler.get("/launch/bundles/planned-by-another-replica").status_code == 200


def test_a_long_ttl_does_not_hide_a_new_snapshot(catalog):
    with compiler_of(catalog.url, registry_cache_ttl_ms=600_000) as compiler:
        assert title(compiler) == "Review"
        catalog.content = snapshot("Edited")
        assert until(lambda: title(compiler) == "Edited")


def test_a_bundle_outlives_the_snapshot_that_it_was_planned_from(compiler, catalog):
    plan(compiler)
    catalog.content = snapshot(code="v2")
    assert plan(compiler)["agents"]["scorer"]["bundle"] == "v2"
    for code in ("v1", "v2"):
        bundle = msgspec.json.decode(compiler.get(f"/launch/bundles/{code}").content, type=Bundle)
        assert bundle.files == {"agent.py": code.encode()}
    assert compiler.get("/launch/bundles/v3").json()["errorCode"] == "NOT_FOUND"


def test_it_starts_without_the_catalog_and_outlives_it():
    port, stub = free_port(), StubCatalog()
    with compiler_of(f"http://127.0.0.1:{port}") as compiler:
        assert (compiler.get("/healthz").status_code, compiler.get("/readyz").status_code) == (200, 503)
        assert "cannot reach the catalog" in compiler.post("/launch/plan", json={"scenarioRef": REF}).json()["message"]
        with serving(stub.app(), port):
            assert compiler.get("/readyz").status_code == 200
        assert "cannot reach the catalog" in plan(compiler)["stale"]
        assert compiler.get("/readyz").status_code == 200
        stub.content = snapshot("Edited")
        with serving(stub.app(), port):
            assert (title(compiler), plan(compiler)["stale"]) == ("Edited", None)


def test_a_hanging_catalog_is_waited_for_once(compiler, catalog, monkeypatch):
    plan(compiler)
    catalog.answering.clear()
    monkeypatch.setattr(subscription, "PATIENCE_SECONDS", 0.05)
    assert "did not answer" in plan(compiler)["stale"]
    monkeypatch.setattr(subscription, "PATIENCE_SECONDS", 600)  # a second wait would outlast the client
    assert title(compiler) == "Review"
    catalog.content = snapshot("Edited")
    catalog.answering.set()
    until(lambda: title(compiler) == "Edited")
    assert plan(compiler)["stale"] is None


@pytest.mark.parametrize("content", [b"<html>", b"", b'{"packs": "\xff"}'])
def test_an_unreadable_snapshot_does_not_replace_a_good_one(compiler, catalog, content):
    plan(compiler)
    catalog.content = content
    assert "CATALOG_URL" in plan(compiler)["stale"]


def test_a_key_that_the_catalog_refuses_is_not_blamed_on_the_caller():
    with serving(StubCatalog().app(auth_api_keys=("right",))) as catalog:
        for key, status, said in [("right", 201, "Review"), ("wrong", 503, "the catalog refused the compiler")]:
            with compiler_of(str(catalog.base_url), auth_api_keys=(key,)) as compiler:
                response = compiler.post("/launch/compile", json={"scenarioRef": REF}, headers={"x-api-key": key})
                assert response.status_code == status
                assert said in response.text


def test_the_bytes_come_from_redis_where_it_has_them(catalog, redis_server):
    async def publish():
        async with aclosing(SnapshotCache(redis_server.url)) as cache:
            await cache.put(catalog.digest, catalog.content)

    asyncio.run(publish())
    with compiler_of(catalog.url, redis_url=redis_server.url) as compiler:
        assert [title(compiler), title(compiler)] == ["Review", "Review"]
        assert catalog.calls == [("HEAD", 200)] * 2
        catalog.content = snapshot("Not in Redis")
        assert title(compiler) == "Not in Redis"
        redis_server.kill()
        catalog.content = snapshot("No Redis")
        assert (title(compiler), plan(compiler)["stale"]) == ("No Redis", None)


@pytest.mark.parametrize(
    ("name", "value"), [("REGISTRY_CACHE_TTL_MS", "5s"), ("REGISTRY_CACHE_TTL_MS", "-1"), ("CATALOG_URL", "catalog:80")]
)
def test_a_senseless_setting_is_refused(name, value):
    with pytest.raises(MootError, match=name):
        CompilerSettings.from_env({name: value})
