"""Tokens and their scopes."""

import asyncio
import json
import time

import grpc
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from moot_embedded.runtime import RuntimeSettings, serve
from tests.runtime.client import DECISION, Client, failure, new_id
from tests.support.waiting import free_port

KEY, OTHER_KEY = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))


def key_set(key):
    return json.dumps({"keys": [jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "k1"}]})


def mint(sender="lead", key=KEY, kid="k1", claims=None, **scopes):
    usual = {"sub": sender, "iss": "moot", "aud": "macp-runtime", "exp": int(time.time()) + 300, "macp_scopes": scopes}
    payload = {name: value for name, value in (usual | (claims or {})).items() if value is not None}
    return jwt.encode(payload, key, "ES256" if key else "none", {"kid": kid})


@pytest.fixture
def runtime(launch):
    return launch(MACP_AUTH_ISSUER="moot", MACP_AUTH_JWKS_JSON=key_set(KEY))


def test_only_the_issuers_current_tokens_are_accepted(runtime):
    now = int(time.time())
    for token in (
        "lead",
        "a.b.c",
        mint("ann"),
        mint(key=OTHER_KEY),
        mint(key=None),
        mint(claims={"iss": "other"}),
        mint(claims={"aud": "other"}),
        mint(claims={"exp": now - 90}),
        mint(claims={"exp": None}),
        mint(is_observer="yes"),
    ):
        assert runtime.send(new_id(), "SessionStart", token=token) == "UNAUTHENTICATED", token
    for token in (mint(), mint(kid="k2"), mint(claims={"exp": now - 20}), mint(allowed_modes=None, extra=1)):
        assert runtime.send(new_id(), "SessionStart", token=token) == "OPEN", token
    for rpc in (
        "ListSessions",
        "ListPolicies",
        "GetSession",
        "CancelSession",
        "RegisterPolicy",
        "RegisterExtMode",
        "GetDecisionReceipt",
        "WhatIfReplay",
    ):
        assert failure(lambda rpc=rpc: runtime.call(rpc, "lead")) == ("UNAUTHENTICATED", "UNAUTHENTICATED")
    for rpc in ("WatchSessions", "WatchSignals", "WatchPolicies"):
        assert failure(runtime.call(rpc, "lead").__next__) == ("UNAUTHENTICATED", "UNAUTHENTICATED")


def test_scopes_narrow_a_token(runtime):
    assert runtime.send(new_id(), "SessionStart", token=mint(can_start_sessions=False)) == "FORBIDDEN"
    assert runtime.send(new_id(), "SessionStart", token=mint(allowed_modes=["*"])) == "FORBIDDEN"
    session = runtime.start(token=mint(allowed_modes=[DECISION], max_open_sessions=1))
    assert runtime.send(new_id(), "SessionStart", token=mint(max_open_sessions=1)) == "RATE_LIMITED"
    assert runtime.send("", "Signal", token=mint(allowed_modes=[DECISION])) == "FORBIDDEN"
    assert runtime.send("", "Signal", token=mint(allowed_modes=[""])) == "OPEN"
    assert failure(lambda: runtime.register({}, mint())) == ("PERMISSION_DENIED", "FORBIDDEN")
    assert runtime.register({}, mint(can_manage_mode_registry=True)).ok
    for rpc in ("RegisterExtMode", "UnregisterExtMode"):
        assert failure(lambda rpc=rpc: runtime.call(rpc, mint())) == ("PERMISSION_DENIED", "FORBIDDEN")
    assert "not found" in runtime.call("UnregisterExtMode", mint(can_manage_mode_registry=True), mode="ext.x").error

    observer, mute_initiator = mint("watcher", is_observer=True), mint(allowed_modes=[])
    assert runtime.stream(observer, subscribe_session_id=session).read() == "SessionStart"
    assert runtime.send(session, "Proposal", "watcher", token=observer) == "FORBIDDEN"
    assert failure(lambda: runtime.control("Cancel", session, observer)) == ("PERMISSION_DENIED", "FORBIDDEN")
    assert runtime.send(session, "Proposal", token=mute_initiator) == "FORBIDDEN"
    assert runtime.control("Cancel", session, mute_initiator) == "CANCELLED"


def test_static_tokens(launch):
    runtime = launch(MACP_AUTH_TOKENS_JSON='{"tokens": [{"token": "t1", "sender": "lead", "allowed_modes": []}]}')
    assert [runtime.send(new_id(), "SessionStart", token=token) for token in ("t1", "lead")] == [
        "OPEN",
        "UNAUTHENTICATED",
    ]


def test_a_remembered_token_still_expires(launch_kind, monkeypatch):
    runtime = launch_kind("embedded", MACP_AUTH_ISSUER="moot", MACP_AUTH_JWKS_JSON=key_set(KEY))
    token, later = mint(), time.time() + 400
    assert runtime.send("", "Signal", token=token) == "OPEN"
    monkeypatch.setattr(time, "time", lambda: later)
    assert runtime.send("", "Signal", token=token) == "UNAUTHENTICATED"


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("ttl", "after_rotation"), [("300", ["OPEN", "UNAUTHENTICATED"]), ("0", ["UNAUTHENTICATED", "OPEN"])]
)
async def test_keys_come_from_a_url_on_the_same_loop_which_may_be_down(ttl, after_rotation):
    port, published, tokens = free_port(), [KEY], [mint(), mint(key=OTHER_KEY, kid="k2")]

    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + key_set(published[-1]).encode())
        writer.close()

    async def verdicts():
        return [await asyncio.to_thread(runtime.send, "", "Signal", token=token) for token in tokens]

    env = {
        "MACP_BIND_ADDR": "127.0.0.1:0",
        "MACP_AUTH_ISSUER": "moot",
        "MACP_AUTH_JWKS_URL": f"http://127.0.0.1:{port}/jwks.json",
        "MACP_AUTH_JWKS_TTL_SECS": ttl,
    }
    async with serve(RuntimeSettings.from_env(env)) as address:
        with grpc.insecure_channel(address) as channel:
            runtime = Client(address, channel)
            assert await verdicts() == ["UNAUTHENTICATED"] * 2
            async with await asyncio.start_server(answer, "127.0.0.1", port):
                assert await verdicts() == ["OPEN", "UNAUTHENTICATED"]
                published.append(OTHER_KEY)
                assert await verdicts() == after_rotation
            assert await verdicts() == after_rotation
