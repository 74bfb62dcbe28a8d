import os
import subprocess
from contextlib import ExitStack

import grpc
import pytest
from anyio.from_thread import start_blocking_portal

from moot_embedded.runtime import RuntimeSettings, serve
from tests.runtime.client import Client
from tests.runtime.hosted import hosted_client, learn_cast
from tests.support.parts import program, real_runtime

UNLIMITED = {"MACP_SESSION_START_LIMIT_PER_MINUTE": "1000000", "MACP_MESSAGE_LIMIT_PER_MINUTE": "1000000"}


def kinds():
    if os.environ.get("MACP_TEST_ENDPOINT"):
        return ["hosted"]
    return ["real"] if os.environ.get("MACP_TEST_BINARY") else ["embedded", "real"]


@pytest.fixture(params=kinds())
def kind(request):
    return request.param


@pytest.fixture
def launch_kind(tmp_path):
    with ExitStack() as stack:

        def launch(kind, **env):
            if kind == "real":
                address = stack.enter_context(real_runtime(tmp_path, **env)).address
            else:
                settings = RuntimeSettings.from_env({"MACP_BIND_ADDR": "127.0.0.1:0"} | UNLIMITED | env)
                portal = stack.enter_context(start_blocking_portal())
                address = stack.enter_context(portal.wrap_async_context_manager(serve(settings)))
            return Client(address, stack.enter_context(grpc.insecure_channel(address)))

        yield launch


@pytest.fixture
def launch(kind, launch_kind):
    """Starts each runtime in turn with the given variables, and gives its client."""
    if kind == "hosted":
        pytest.skip("needs a runtime of its own, with settings of its choice")
    return lambda **env: launch_kind(kind, **env)


@pytest.fixture(scope="session")
def cast():
    return learn_cast(os.environ)


@pytest.fixture
def runtime(kind, launch_kind, request):
    """Each runtime in turn. It may be hosted, and so have any settings and other people's sessions."""
    if kind == "hosted":
        with hosted_client(os.environ, request.getfixturevalue("cast")) as client:
            yield client
    else:
        yield launch_kind(kind)


@pytest.fixture
def tls_env(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=moot"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([program("openssl", "to make a certificate"), *request.split(), *files], check=True)
    return {"MACP_TLS_KEY_PATH": str(key), "MACP_TLS_CERT_PATH": str(certificate)}
