"""Who holds which token, what it allows, and where it never shows."""

import asyncio
import json
import stat
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import jwt
import macp_sdk
import pytest
from macp.modes.decision.v1 import decision_pb2

from moot_hosting.tokens.own_key import OwnKey, ensure_key
from moot_hosting.tokens.scopes import HOSTING, MUTE, OBSERVER, REGISTRAR
from tests.hosting.conftest import PACKS
from tests.support.stack import reported, stack, token_files


@contextmanager
def held(api, tmp_path, **orders):
    """A live run, with what ann knows, that goes on when the block ends."""
    tmp_path.mkdir(exist_ok=True)
    run = api.submit(inputs={"ann": {"report": str(tmp_path / "ann"), "gate": str(tmp_path / "go"), **orders}})
    yield run, reported(tmp_path / "ann")
    (tmp_path / "go").touch()
    assert api.wait(run)["status"] == "completed"


def claims(token):
    return jwt.decode(token, options={"verify_signature": False})


def test_each_run_gives_each_agent_a_fresh_narrow_token_that_outlives_it(api, tmp_path):
    with held(api, tmp_path / "a") as (_, first), held(api, tmp_path / "b") as (_, second):
        assert first["bootstrap"]["auth_token"] != second["bootstrap"]["auth_token"]
        said = claims(first["bootstrap"]["auth_token"])
        assert (said["sub"], said["aud"], said["iss"]) == ("ann", "macp-runtime", "moot")
        assert said["macp_scopes"] == MUTE | {"allowed_modes": ["macp.mode.decision.v1", ""]}
        assert said["exp"] > time.time() + 120


def test_an_agent_gets_a_private_file_and_only_allowed_variables(api, tmp_path):
    with held(api, tmp_path) as (_, ann):
        file = Path(ann["file"])
        assert (stat.S_IMODE(file.stat().st_mode), stat.S_IMODE(file.parent.stat().st_mode)) == (0o600, 0o700)
        assert ann["env"]["REGION"] == "north"
        assert not {"front-door-key", "hunter2", "sk-unused"} & set(ann["env"].values())


def test_a_printed_token_is_redacted(api, tmp_path):
    with held(api, tmp_path, blab=True) as (run, ann):
        pass
    log = api.log(run, "ann")
    assert '"auth_token":"[redacted]"' in log
    for secret in (ann["bootstrap"]["auth_token"], ann["bootstrap"]["moot"]["channel_token"]):
        assert secret not in log + api.server.log.read_text() + json.dumps(api.events(run))


def test_a_channel_token_opens_nothing_else_and_dies_with_its_run(api, tmp_path):
    with held(api, tmp_path) as (_, ann):
        token = ann["bootstrap"]["moot"]["channel_token"]
        agent = httpx.Client(base_url=api.server.url, headers={"authorization": f"Bearer {token}", "x-api-key": token})
        assert "agent.py" in agent.get("/channel/bundle").json()["files"]
        assert agent.get("/runs").status_code == 401
        assert api.http.get("/channel/bundle").status_code == 401
    assert agent.get("/channel/bundle").status_code == 401


@pytest.mark.parametrize(("sender", "scopes"), [(HOSTING, OBSERVER), (HOSTING, REGISTRAR), ("chair", MUTE)])
def test_the_runtime_refuses_envelopes_under_hostings_own_tokens(either, tmp_path, sender, scopes):
    key = OwnKey(either.data / "signing-key.pem", "moot", "macp-runtime")
    with held(either, tmp_path) as (run, ann):
        mode, address = ann["bootstrap"]["mode"], ann["bootstrap"]["runtime_url"]

        def send(token, sender, **envelope):
            auth = macp_sdk.AuthConfig.for_bearer(token)
            with macp_sdk.MacpClient(target=address, secure=False, allow_insecure=True, auth=auth) as client:
                client.send(macp_sdk.build_envelope(sender=sender, **envelope))

        proposal = decision_pb2.ProposalPayload(proposal_id="second", option="other").SerializeToString()
        start = macp_sdk.build_session_start_payload(intent="", participants=[sender], ttl_ms=1000).SerializeToString()
        signal = {"mode": "", "session_id": "", "message_type": "Signal", "payload": b"\n\x01x"}
        for envelope in (
            {"mode": mode, "session_id": run["sessionId"], "message_type": "Proposal", "payload": proposal},
            {"mode": mode, "session_id": macp_sdk.new_session_id(), "message_type": "SessionStart", "payload": start},
            signal,
        ):
            with pytest.raises(macp_sdk.MacpAckError) as refusal:
                send(asyncio.run(key.mint(sender, scopes, 60)), sender, **envelope)
            assert refusal.value.failure.code == "FORBIDDEN"
        send(ann["bootstrap"]["auth_token"], "ann", **signal)


class AuthService(BaseHTTPRequestHandler):
    """The auth-service's documented contract, with a `fault` for ordering it to misbehave."""

    def do_GET(self):
        self.answer(200, json.dumps(self.server.key.jwks()))

    def do_POST(self):
        asked, fault = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.server.fault
        self.server.asked.append(asked)
        if self.headers["authorization"] != "Bearer issuer-key":
            return self.answer(401, "{}")
        if fault == "hangs":
            return self.server.stopping.wait()
        if fault == "html":
            return self.answer(200, "<html>Sign in</html>")
        if fault == "third" and asked["sender"] == "agent://cy":
            return self.answer(500, "{}")
        seconds = 14 if fault == "brief" else asked["ttl_seconds"]
        token = asyncio.run(self.server.key.mint(asked["sender"], asked["scopes"], seconds))
        return self.answer(200, json.dumps({"token": token, "sender": asked["sender"], "expires_in_seconds": seconds}))

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def delegating(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    with ThreadingHTTPServer(("127.0.0.1", 0), AuthService) as auth:
        auth.socket.listen(64)
        auth.key = OwnKey(ensure_key(folder / "auth.pem"), "moot", "macp-runtime")
        auth.asked, auth.fault, auth.stopping = [], None, threading.Event()
        threading.Thread(target=auth.serve_forever, daemon=True).start()
        settings = {
            "MACP_AUTH_SERVICE_URL": f"http://127.0.0.1:{auth.server_port}",
            "MACP_AUTH_SERVICE_API_KEY": "issuer-key",
            "MACP_AUTH_SERVICE_TIMEOUT_MS": "2000",
        }
        with stack(folder, PACKS_DIR=PACKS, **settings) as api:
            yield api, auth
        auth.stopping.set()
        auth.shutdown()


def test_the_auth_service_mints_every_token_and_hosting_asks_for_none_that_can_send(delegating):
    api, auth = delegating
    auth.asked, auth.fault = [], None
    assert api.outcome()["action"] == "approve"
    speakers = {asked["sender"]: asked["scopes"] for asked in auth.asked if asked["scopes"]["allowed_modes"]}
    assert {sender: scopes["can_start_sessions"] for sender, scopes in speakers.items()} == {
        "ann": False,
        "bob": False,
        "agent://cy": False,
        "chair": True,
    }
    assert len(auth.asked) == len(speakers) + 3


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("hangs", "within 2 s"), ("html", "did not answer with a token"), ("third", "500"), ("brief", "grants 14 s")],
)
def test_a_failing_auth_service_is_a_502_with_nothing_spawned(delegating, fault, cause):
    api, auth = delegating
    auth.fault = fault
    response = api.post("/examples/run")
    refusal = response.json()
    assert (response.status_code, refusal["errorCode"]) == (502, "AUTH_MINT_FAILED")
    assert cause in refusal["message"]
    assert [agent["pid"] for agent in api.get(refusal["metadata"])["agents"]] == [None] * 4
    assert token_files(api.data) == []
