"""What is particular to the embedded runtime: its settings, its bounds, and where it is stricter."""

import asyncio
import subprocess
import sys

import grpc
import pytest

from moot_embedded.runtime import RuntimeSettings, serve
from moot_embedded.runtime.feeds import MAX_BACKLOG, Feed
from moot_embedded.runtime.identity import Identity
from moot_embedded.runtime.kernel import MAX_ENDED_SESSIONS, Kernel
from moot_embedded.runtime.refusals import Refusal
from tests.runtime.client import Client, envelope, failure, new_id
from tests.support.parts import REPOSITORY
from tests.support.waiting import listening


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"MACP_BIND_ADDR": "50051"}, "MACP_BIND_ADDR: expected an IP address and a port"),
        ({"MACP_BIND_ADDR": "0.0.0.0:1", "MACP_ALLOW_INSECURE": "1"}, "loopback only"),
        ({"MACP_BIND_ADDR": "[::]:1", "MACP_AUTH_TOKENS_JSON": '[{"token": "t", "sender": "s"}]'}, "unencrypted"),
        ({"MACP_AUTH_ISSUER": "moot"}, "set both"),
        ({"MACP_AUTH_JWKS_URL": "http://127.0.0.1:1"}, "set both"),
        ({"MACP_AUTH_ISSUER": "moot", "MACP_AUTH_JWKS_JSON": '{"keys": []}'}, "MACP_AUTH_JWKS_JSON: not a JSON Web"),
        ({"MACP_AUTH_TOKENS_JSON": "[]"}, "no tokens"),
        ({"MACP_MESSAGE_LIMIT_PER_MINUTE": "1e6"}, "MACP_MESSAGE_LIMIT_PER_MINUTE: expected a whole number"),
        ({"MACP_MEMORY_ONLY": "yes"}, "MACP_MEMORY_ONLY: expected 1 or 0"),
        ({"MACP_POLICIES_DIR": "no-such-folder"}, "MACP_POLICIES_DIR: .*no-such-folder"),
        ({"MACP_TLS_KEY_PATH": __file__}, "go together"),
    ],
)
def test_a_bad_setting_is_named(env, message):
    with pytest.raises(ValueError, match=message):
        RuntimeSettings.from_env(env)


@pytest.mark.anyio
async def test_a_port_in_use_is_an_error_and_leaving_frees_it():
    async with serve(RuntimeSettings.from_env({"MACP_BIND_ADDR": "127.0.0.1:0"})) as address:
        with pytest.raises(OSError, match="MACP_BIND_ADDR"):
            await serve(RuntimeSettings.from_env({"MACP_BIND_ADDR": address})).__aenter__()
    assert not await asyncio.to_thread(listening, int(address.rpartition(":")[2]))


STOP_WITH_OPEN_STREAMS = """
import asyncio, grpc
from moot_embedded.runtime import RuntimeSettings, serve
from tests.runtime.client import Client

def open_streams(client):
    stream = client.stream(subscribe_session_id=client.start())
    stream.read()
    sessions = client.watch("WatchSessions")
    next(sessions)  # A status waits behind unread messages.
    return stream, sessions, client.watch("WatchSignals")

async def main():
    async with serve(RuntimeSettings.from_env({"MACP_BIND_ADDR": "127.0.0.1:0"})) as address:
        return await asyncio.to_thread(open_streams, Client(address, grpc.insecure_channel(address)))

stream, *watches = asyncio.run(main())
print({(call.code().name, call.details()) for call in (stream.responses, *watches)})
"""


def test_stopping_ends_open_streams_quietly():
    command = [sys.executable, "-c", STOP_WITH_OPEN_STREAMS]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd=REPOSITORY, check=False)
    assert (result.stdout, result.stderr) == ("{('UNAVAILABLE', 'the runtime is stopping')}\n", "")


def test_what_it_lacks_is_refused(launch_kind):
    runtime = launch_kind("embedded")
    for rpc in ("ListRoots", "PromoteMode"):
        assert failure(lambda rpc=rpc: runtime.call(rpc)) == ("UNIMPLEMENTED", None)
    assert "rules.voting.treshold is not a rule" in runtime.register({"voting": {"treshold": 1}}).error
    descriptor = {"policy_id": "cut", "mode": "*", "schema_version": 3, "rules": '{"voting": '}
    assert "rules are not JSON" in runtime.call("RegisterPolicy", policy_descriptor=descriptor).error


def test_an_outsiders_stream_hears_nothing_of_the_session(launch_kind):
    runtime = launch_kind("embedded")
    session = runtime.start()
    stream = runtime.stream("eve", envelope=envelope(session, "Proposal", "eve"))
    assert stream.read() == "FORBIDDEN"
    runtime.resolve(session)
    stream.close()
    assert list(stream.responses) == []


def started(kernel, **fields):
    start = envelope(new_id(), "SessionStart", **fields)
    kernel.process(Identity("lead"), start)
    return kernel.find(start.session_id)


def test_only_the_latest_ended_sessions_are_kept():
    kernel = Kernel(RuntimeSettings.from_env({}))
    running, first = started(kernel), started(kernel)
    kernel.cancel(first)
    for _ in range(MAX_ENDED_SESSIONS):
        kernel.cancel(started(kernel))
    assert len(kernel.sessions) == MAX_ENDED_SESSIONS + 1
    assert running.id in kernel.sessions and first.id not in kernel.sessions


def test_suspension_stops_the_clock_and_its_allowance_is_cumulative():
    times = [1000]
    kernel = Kernel(RuntimeSettings.from_env({}), lambda: times[-1])
    session = started(kernel, ttl_ms=100, max_suspend_ms=500)
    kernel.suspend(session)
    times.append(1400)
    kernel.resume(kernel.find(session.id))
    assert session.metadata().expires_at_unix_ms == 1500
    kernel.suspend(session)
    times.append(1500)
    assert kernel.find(session.id).status.name == "SUSPENDED"
    times.append(1501)
    assert kernel.find(session.id).status.name == "EXPIRED"


@pytest.mark.anyio
async def test_a_reader_that_falls_behind_is_told_so():
    feed, read = Feed(), []
    for number in range(MAX_BACKLOG * 2):
        feed.put(number)
    with pytest.raises(Refusal, match="behind"):
        async for number in feed:
            read.append(number)
    assert read == list(range(MAX_BACKLOG))


def test_it_serves_tls(launch_kind, tls_env, tmp_path):
    plain, certificate = launch_kind("embedded", **tls_env), tmp_path / "certificate.pem"
    assert failure(plain.start) == ("UNAVAILABLE", None)
    with grpc.secure_channel(plain.address, grpc.ssl_channel_credentials(certificate.read_bytes())) as channel:
        assert Client(plain.address, channel).send(new_id(), "SessionStart") == "OPEN"
