import asyncio
import hashlib
import json
import shutil
import subprocess
import sys
import threading
from contextlib import aclosing, asynccontextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import msgspec
import pytest
import uvicorn

from moot_catalog.app import create_app
from moot_catalog.loader import Loader
from moot_catalog.roots import built_in_packs
from moot_catalog.settings import CatalogSettings
from moot_shared.contracts.snapshot import Snapshot
from moot_shared.errors import MootError
from moot_shared.snapshot_cache import SnapshotCache
from tests.catalog.packs import FILE, REF, agent_file
from tests.support.waiting import free_port, listening, until

pytestmark = pytest.mark.anyio

SCHEMA = "/packs/p/scenarios/s/versions/1.0.0/launch-schema"


@pytest.fixture
def packs(packs):
    packs.write("p/agents/judge/agent.yaml", agent_file("Judge"))
    packs.write("p/agents/judge/agent.py", "def assess(ctx): ...\n")
    packs.write("_shared/agents/chair/agent.yaml", agent_file("Chair", "{coordinator: true}"))
    return packs


@asynccontextmanager
async def serving(root, **env):
    port = free_port()
    app = create_app(CatalogSettings.from_env({"PACKS_DIR": str(root), **env}))
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_config=None, lifespan="on"))
    task = asyncio.create_task(server.serve())
    try:
        await asyncio.to_thread(until, lambda: listening(port))
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", verify=False, trust_env=False) as client:
            yield client
    finally:
        server.should_exit = True
        await task


async def names(client):
    return [summary["name"] for summary in (await client.get("/scenarios")).json()]


async def test_listings(packs):
    packs.template("t", "{defaults: {amount: 7}, overrides: {launch: {ttlMs: 5}}}")
    async with serving(packs.root) as client:
        assert (await client.get("/packs")).json() == [{"slug": "p", "name": "Pack"}]
        [summary] = (await client.get("/packs/p/scenarios")).json()
        assert (await client.get("/scenarios")).json() == [{"packSlug": "p", **summary}]
        assert "packSlug" not in summary
        assert (summary["templates"], summary["agentRefs"]) == (["t"], ["judge", "chair"])

        schema = (await client.get(SCHEMA, params={"template": "t"})).json()
        assert (schema["templateId"], schema["defaults"], schema["launchSummary"]["ttlMs"]) == ("t", {"amount": 7}, 5)
        assert [(agent["name"], agent["role"]) for agent in schema["agents"]] == [
            ("Judge", "judge"),
            ("Chair", "chair"),
        ]
        assert (await client.get(SCHEMA, params={"template": ""})).json()["defaults"] == {"amount": 5}

        coverage = {agent["agentRef"]: agent["scenarios"] for agent in (await client.get("/agents")).json()}
        assert (coverage["judge"], coverage["fraud-agent"]) == ([REF], [])
        assert (await client.get("/agents/judge")).json()["scenarios"] == [REF]
        assert "/registry/problems" in (await client.get("/docs/openapi.json")).json()["paths"]

        for path, code in {
            "/packs/x/scenarios": "PACK_NOT_FOUND",
            SCHEMA.replace("/s/", "/x/"): "SCENARIO_NOT_FOUND",
            SCHEMA.replace("1.0.0", "2.0.0"): "VERSION_NOT_FOUND",
            f"{SCHEMA}?template=x": "TEMPLATE_NOT_FOUND",
            "/agents/x": "AGENT_NOT_FOUND",
        }.items():
            answer = await client.get(path)
            assert (answer.status_code, answer.json()["errorCode"]) == (404, code)


@pytest.mark.parametrize(("old", "new", "status"), [("1000", "5m", 422), ("agentRef: judge", "agentRef: gone", 404)])
async def test_a_broken_scenario_answers_with_its_problem(packs, old, new, status):
    packs.edit(old, new)
    async with serving(packs.root) as client:
        [problem] = (await client.get("/registry/problems")).json()
        answer = await client.get(SCHEMA)
        assert (problem["severity"], problem["path"]) == ("error", FILE)
        assert (answer.status_code, answer.json()["metadata"]) == (status, {"problems": [problem]})
        assert await names(client) == []


async def test_the_snapshot_is_named_by_its_digest(packs):
    async with serving(packs.root) as client:
        answer = await client.get("/registry/snapshot")
        etag = f'"{hashlib.sha256(answer.content).hexdigest()}"'
        assert answer.headers["etag"] == (await client.head("/registry/snapshot")).headers["etag"] == etag
        assert list(msgspec.json.decode(answer.content, type=Snapshot).scenarios) == [REF]
        for method in ("GET", "HEAD"):
            held = await client.request(method, "/registry/snapshot", headers={"if-none-match": f'"old", W/{etag}'})
            assert (held.status_code, held.content) == (304, b"")
        packs.edit("Sample", "Edited")
        assert (await client.get("/registry/snapshot", headers={"if-none-match": etag})).status_code == 200


async def test_by_default_an_edit_shows_on_the_next_request(packs):
    async with serving(packs.root) as client:
        for number in range(10):
            packs.edit("Sample", f"Edit {number}")
            assert await names(client) == [f"Edit {number}"]


async def test_invalidating_ends_the_ttl_and_tells_the_compiler(packs):
    told = []

    class Compiler(BaseHTTPRequestHandler):
        def do_POST(self):
            told.append((self.path, self.headers["x-api-key"]))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Compiler) as compiler:
        threading.Thread(target=compiler.handle_request, daemon=True).start()
        env = {"REGISTRY_CACHE_TTL_MS": "600000", "COMPILER_URL": f"http://127.0.0.1:{compiler.server_port}"}
        async with serving(packs.root, AUTH_API_KEYS="k", **env) as client:
            client.headers["x-api-key"] = "k"
            packs.edit("Sample", "Edited")
            assert await names(client) == ["Sample"]
            assert (await client.post("/registry/invalidate")).status_code == 204
            assert (await names(client), told) == (["Edited"], [("/launch/invalidate", "k")])

            compiler.server_close()
            packs.edit("Sample", "Again")
            assert (await client.post("/registry/invalidate")).status_code == 204
            assert await names(client) == ["Again"]


async def test_requests_are_served_during_a_reload(packs, monkeypatch):
    entered, release, load = threading.Event(), threading.Event(), Loader.load

    def slow_load(*given):
        entered.set()
        assert release.wait(20)
        return load(*given)

    async with serving(packs.root, REGISTRY_CACHE_TTL_MS="600000") as client:
        monkeypatch.setattr(Loader, "load", slow_load)
        reload = asyncio.create_task(client.post("/registry/invalidate"))
        assert await asyncio.to_thread(entered.wait, 20)
        assert await names(client) == ["Sample"]
        release.set()
        assert (await reload).status_code == 204


async def test_the_snapshot_is_in_redis_and_redis_may_go(packs, redis_server):
    async with (
        serving(packs.root, REDIS_URL=redis_server.url) as client,
        aclosing(SnapshotCache(redis_server.url)) as cache,
    ):
        answer = await client.get("/registry/snapshot")
        assert await cache.get(answer.headers["etag"].strip('"')) == answer.content
        redis_server.kill()
        packs.edit("Sample", "Edited")
        assert await names(client) == ["Edited"]


@pytest.mark.parametrize(("name", "cause"), [("missing", "is not a folder"), ("p", "is one pack")])
def test_a_wrong_packs_folder_refuses_to_start(packs, name, cause):
    with pytest.raises(MootError, match=cause):
        create_app(CatalogSettings.from_env({"PACKS_DIR": str(packs.root / name)}))


def test_the_local_packs_are_the_default_only_where_there_are_some(packs, monkeypatch):
    monkeypatch.chdir(packs.root.parent)
    assert CatalogSettings.from_env({}).packs_dir == packs.root
    (packs.root / "p/pack.yaml").unlink()
    assert CatalogSettings.from_env({}).packs_dir == packs.root
    shutil.rmtree(packs.root / "p")
    assert CatalogSettings.from_env({}).packs_dir == built_in_packs()


def test_the_loader_needs_no_web_framework():
    script = "import sys, moot_catalog.loader; print(sorted({'litestar', 'httpx', 'redis'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


async def test_the_playgrounds_launch_forms_are_matched(reference):
    exchanges = map(json.loads, (reference / "playground/exchanges.jsonl").read_text().splitlines())
    forms = [exchange for exchange in exchanges if "launch-schema" in exchange["path"]]
    assert forms
    async with serving(reference / "playground/packs") as client:
        assert {each["severity"] for each in (await client.get("/registry/problems")).json()} == {"warning"}
        for exchange in forms:
            answer = await client.get(exchange["path"])
            wanted = {key: value for key, value in exchange["response"].items() if key not in ("agents", "message")}
            assert answer.status_code == exchange["status"]
            assert {key: answer.json()[key] for key in wanted} == wanted
