import os
import sys
from pathlib import Path

import pytest

from tests.cluster.namespace import render, restricted_namespace
from tests.providers.sites import JobSite, ProcessSite
from tests.support.parts import Server
from tests.support.waiting import free_port

CHANNEL = Path(__file__).parent / "channel.py"


@pytest.fixture(scope="session")
def local_channel(tmp_path_factory):
    port = free_port()
    log = tmp_path_factory.mktemp("channel") / "log"
    with Server([sys.executable, CHANNEL, "127.0.0.1", str(port)], port, log) as channel:
        yield channel.url


@pytest.fixture(scope="session")
def job_namespace(tmp_path_factory):
    """With the API server's address, at which the provider has only the rights that the chart gives hosting."""
    with restricted_namespace() as namespace:
        rbac = render({"hosting": {"provider": "jobs"}}, "--namespace", namespace.name, "-s", "templates/rbac.yaml")
        namespace.kubectl("create", "-f-", given=rbac)
        command = ["python", "-c", CHANNEL.read_text(), "0.0.0.0", "3000"]
        namespace.start_pod("channel", command, readinessProbe={"tcpSocket": {"port": 3000}, "periodSeconds": 1})
        namespace.kubectl("expose", "pod/channel", "--port=3000")
        port = free_port()
        account = f"system:serviceaccount:{namespace.name}:moot-hosting"
        log = tmp_path_factory.mktemp("proxy") / "log"
        with Server(["kubectl", "proxy", f"--port={port}", f"--as={account}"], port, log, dict(os.environ)) as proxy:
            yield namespace, proxy.url


@pytest.fixture(params=["process", pytest.param("jobs", marks=pytest.mark.cluster)])
async def site(request, tmp_path):
    if request.param == "process":
        site = ProcessSite(request.getfixturevalue("local_channel"), tmp_path)
    else:
        site = JobSite(*request.getfixturevalue("job_namespace"))
    yield site
    for provider in site.providers:
        await provider.aclose()
