from contextlib import ExitStack

import grpc
import pytest
from anyio.from_thread import start_blocking_portal

from moot_embedded.runtime import RuntimeSettings, serve
from tests.runtime.client import Client
from tests.support.parts import real_runtime

UNLIMITED = {"MACP_SESSION_START_LIMIT_PER_MINUTE": "1000000", "MACP_MESSAGE_LIMIT_PER_MINUTE": "1000000"}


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


@pytest.fixture(params=["embedded", "real"])
def launch(request, launch_kind):
    """Starts each runtime in turn with the given variables, and gives its client."""
    return lambda **env: launch_kind(request.param, **env)


@pytest.fixture
def runtime(launch):
    return launch()
