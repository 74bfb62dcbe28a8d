import json
import uuid
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from macp_sdk import AuthConfig, MacpClient

from moot_agent.tools import macp_tools
from moot_embedded.runtime import RuntimeSettings, serve
from tests.support.parts import real_runtime
from tests.support.stack import RUNTIMES


class Caller:
    """Calls one identity's tools as a model does: by name, with JSON in and text out."""

    def __init__(self, client, tools):
        self.client, self.tools = client, {tool.name: tool for tool in tools}

    def call(self, name, arguments):
        name = f"macp_{name}"
        return self.tools[name].invoke({"type": "tool_call", "id": "call_1", "name": name, "args": arguments})

    def __call__(self, name, /, **arguments):
        message = self.call(name, arguments)
        assert message.status == "success", message.content
        return json.loads(message.content)

    def refused(self, name, /, **arguments):
        message = self.call(name, arguments)
        assert message.status == "error", message.content
        return message.content

    def heard(self):
        return [(message["sender"], message["type"]) for message in self("read_session")["messages"]]

    def last_payload(self):
        return self("read_session")["messages"][-1]["payload"]


@pytest.fixture(scope="package", params=RUNTIMES)
def address(request, tmp_path_factory):
    if request.param == "real":
        with real_runtime(tmp_path_factory.mktemp("runtime")) as runtime:
            yield runtime.address
    else:
        settings = RuntimeSettings.from_env({"MACP_BIND_ADDR": "127.0.0.1:0"})
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(serve(settings)) as bound:
            yield bound


@pytest.fixture
def table(address):
    """Gives lead, ann and bob the tools for one new session, which lead starts."""
    with ExitStack() as clients:

        def seat(mode, *, start=True, **terms):
            session_id, callers = str(uuid.uuid4()), []
            for name in ("lead", "ann", "bob"):
                client = MacpClient(target=address, allow_insecure=True, auth=AuthConfig.for_dev_agent(name))
                callers.append(Caller(clients.enter_context(client), macp_tools(client, mode, session_id, **terms)))
            if start:
                callers[0]("start_session", intent="settle it", participants=["lead", "ann", "bob"])
            return callers

        yield seat
