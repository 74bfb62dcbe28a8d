"""The checks of the MACP runtime, made as hosting would make its calls."""

import asyncio
import uuid
from contextlib import aclosing

import grpc
import macp_sdk
from macp.v1 import core_pb2

from moot_cli.doctor_findings import Finding, Findings
from moot_hosting.macp.connection import CALL_SECONDS, Connection, Runtime
from moot_hosting.settings import HostingSettings
from moot_hosting.tokens.scopes import MUTE, Minter
from moot_shared.errors import MootError
from moot_shared.settings import is_loopback

_SENDER = "moot-doctor"
_MODE = "macp.mode.decision.v1"
_LIST = core_pb2.ListSessionsRequest(page_size=1)


async def check_runtime(settings: HostingSettings, minter: Minter) -> Findings:
    runtime = Runtime(settings)
    try:
        await runtime.check_health()
    except MootError as error:
        advice = "Start it, or correct MACP_RUNTIME_ADDRESS. A private certificate needs MACP_RUNTIME_CA_FILE."
        yield Finding("runtime", "failed", error.message, advice)
        return
    yield Finding("runtime", "ok", f"{runtime.address} answers")
    local = is_loopback(runtime.address.rpartition(":")[0])
    if runtime.secure or local:
        yield Finding("runtime TLS", "ok", "its certificate is trusted" if runtime.secure else "none, on loopback")
    else:
        advice = "Give the runtime MACP_TLS_CERT_PATH and MACP_TLS_KEY_PATH, and unset MACP_RUNTIME_TLS."
        yield Finding("runtime TLS", "warning", "tokens cross the network in the clear", advice)

    connection = Connection(runtime)
    check, advice = "runtime auth", "See the runtime's log."
    try:
        yield await _check_made_up_token(connection, local)
        check, advice = "runtime token", "Whatever serves its MACP_AUTH_JWKS_URL must be up, with the same key."
        token = await minter.mint(_SENDER, MUTE | {"can_start_sessions": True, "allowed_modes": [_MODE]}, 60)
        await connection.call("ListSessions", _LIST, token)
        yield Finding(check, "ok", "it accepts ours")
        check, advice = "runtime history", "See the runtime's log."
        yield await _check_history(connection, token)
    except MootError as error:
        yield Finding(check, "failed", error.message, advice)
    finally:
        await connection.close()


async def _check_made_up_token(connection: Connection, local: bool) -> Finding:
    refusal = (grpc.StatusCode.UNAUTHENTICATED,)
    if await connection.call("ListSessions", _LIST, f"made-up-{uuid.uuid4()}", absent=refusal) is None:
        return Finding("runtime auth", "ok", "it refuses a made-up token")
    detail = "it accepts a made-up token, so whoever reaches it can vote as any agent"
    advice = "Give the runtime MACP_AUTH_ISSUER and MACP_AUTH_JWKS_URL."
    return Finding("runtime auth", "warning" if local else "wrong", detail, advice)


async def _check_history(connection: Connection, token: str) -> Finding:
    """Opens a session of its own, ends it, and asks for its first envelope."""
    session_id = str(uuid.uuid4())
    start = core_pb2.SessionStartPayload(
        intent="moot doctor",
        participants=[_SENDER],
        mode_version="1.0.0",
        configuration_version="config.default",
        ttl_ms=CALL_SECONDS * 1000,
    )
    envelope = macp_sdk.build_envelope(
        mode=_MODE,
        session_id=session_id,
        sender=_SENDER,
        message_type="SessionStart",
        payload=start.SerializeToString(),
    )
    ack = (await connection.call("Send", core_pb2.SendRequest(envelope=envelope), token)).ack
    if not ack.ok:
        detail = f"it would not start a session ({ack.error.code}: {ack.error.message})"
        return Finding("runtime history", "failed", detail, "See the runtime's log.")
    await connection.cancel(session_id, "checked", token)
    try:
        async with asyncio.timeout(CALL_SECONDS), aclosing(connection.envelopes(session_id, token)) as history:
            await anext(history)
    except (MootError, TimeoutError):
        detail = "it does not show the history of an ended session, so none can be replayed there"
        return Finding("runtime history", "warning", detail, "Give the runtime MACP_COMPACT_TERMINAL_LOGS=0.")
    return Finding("runtime history", "ok", "it keeps the history of ended sessions")
