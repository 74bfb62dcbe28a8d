import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import httpx

from tests.cli.shell import PACKS
from tests.support.waiting import free_port, until


def requests_served(server):
    return server.log.read_text().count("GET /scenarios ")


def test_help_loads_nothing_heavy():
    code = "import sys, moot_cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"asyncio", "grpc", "httpx", "litestar", "msgspec", "rich"} & set(loaded)


def test_one_port_serves_and_documents_all_three(moot):
    with httpx.Client(base_url=moot.up.url, trust_env=False) as http:
        assert http.get("/packs").json()[0]["slug"] == "desk"
        assert http.post("/launch/compile", json={"scenarioRef": "desk/review@1.0.0"}).json()["sessionId"]
        assert http.get("/.well-known/jwks.json").json()["keys"]
        assert http.get("/packsish").json()["errorCode"] == "NOT_FOUND"
        assert {"/scenarios", "/launch/compile", "/runs"} <= set(http.get("/docs/openapi.json").json()["paths"])
        assert "POST /launch/compile" in http.get("/docs").text


def test_a_command_uses_a_live_stack_only_where_it_would_do_the_same(moot):
    before = requests_served(moot.up)
    assert "desk/review@1.0.0  Desk review" in moot("list", "--packs", PACKS / "desk" / "..").stdout
    until(lambda: requests_served(moot.up) == before + 1)

    other = shutil.copytree(PACKS, moot.folder / "other")
    (other / "desk/scenarios/review").rename(other / "desk/scenarios/audit")
    assert [each["scenario"] for each in moot.json("list", "--packs", other)] == ["audit"]
    assert moot.json("list", MOOT_PROVIDER="exec")
    assert requests_served(moot.up) == before + 1


def test_a_killed_stack_is_not_mistaken_for_a_live_one(alone):
    with alone.server("up", MOOT_WARM="false") as up:
        until(lambda: "Moot is up" in up.log.read_text(), 60)
        up.kill()
    assert alone.json("runs") == []


def test_a_taken_port_is_named(alone):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} on 127.0.0.1 is taken" in alone("up", code=2, PORT=str(port)).stderr
        assert f"cannot listen on 127.0.0.1:{port}" in alone("serve", "runtime", "--port", port, code=2).stderr


def test_without_keys_nothing_listens_beyond_loopback(alone):
    assert "without API keys" in alone("up", code=2, HOST="0.0.0.0").stderr
    assert "without API keys" in alone("serve", "catalog", code=2, HOST="0.0.0.0").stderr


def test_a_server_that_is_down_is_named(alone):
    url = f"http://127.0.0.1:{free_port()}"
    assert f"cannot reach Moot at {url}" in alone("runs", code=3, MOOT_URL=url).stderr


def test_a_stack_with_keys_wants_one(alone):
    with alone.server("up", AUTH_API_KEYS="first,second", MOOT_WARM="false") as up:
        assert "Set MOOT_API_KEY" in alone("list", "--url", up.url, code=2).stderr
        assert alone.json("list", "--url", up.url, AUTH_API_KEYS="second,third")
        assert alone.json("run", "desk/review", "--url", up.url, MOOT_API_KEY="first")["status"] == "completed"
        assert httpx.get(f"{up.url}/docs/openapi.json", trust_env=False).status_code == 401


def test_the_four_parts_work_as_separate_processes(alone):
    port = free_port()
    with ExitStack() as parts:
        jwks = f"http://127.0.0.1:{port}/.well-known/jwks.json"
        runtime = parts.enter_context(
            alone.server("serve", "runtime", MACP_AUTH_ISSUER="moot", MACP_AUTH_JWKS_URL=jwks)
        )
        catalog = parts.enter_context(alone.server("serve", "catalog"))
        compiler = parts.enter_context(alone.server("serve", "compiler", CATALOG_URL=catalog.url))
        settings = {"MACP_RUNTIME_TLS": "false", "MACP_RUNTIME_ALLOW_INSECURE": "true", "MOOT_WARM": "false"}
        settings |= {"COMPILER_URL": compiler.url, "MACP_RUNTIME_ADDRESS": runtime.address}
        hosting = parts.enter_context(alone.server("serve", "hosting", port=port, **settings))
        assert alone.json("run", "desk/review@1.0.0", "--url", hosting.url)["outcome"]["action"] == "approve"
    assert [part.process.returncode for part in (runtime, catalog, compiler, hosting)] == [0] * 4
