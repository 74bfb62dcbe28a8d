import subprocess
import uuid

import pytest

from tests.containers.deployment import SERVICES
from tests.support.parts import REPOSITORY, program

BASE_IMAGES = [
    "python:3.11-slim",
    "redis:7",
    "nginx:stable",
    "ghcr.io/multiagentcoordinationprotocol/macp-runtime:0.13.0",
]


def _works(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


@pytest.fixture(scope="session")
def tag():
    """Builds the three images from this checkout, under a tag of their own."""
    docker = program("docker", "to build and run the images")
    if not (_works(docker, "info") and _works(docker, "compose", "version")):
        pytest.skip("needs a running Docker with Compose")
    for image in BASE_IMAGES:
        if not _works(docker, "image", "inspect", image):
            pytest.skip(f"needs a base image: docker pull {image}")
    name = f"test-{uuid.uuid4().hex[:8]}"
    with pytest.MonkeyPatch.context() as patch:
        # Tests remove their own containers, and reach them on loopback.
        patch.setenv("TESTCONTAINERS_RYUK_DISABLED", "true")
        patch.setenv("TESTCONTAINERS_CONNECTION_MODE", "docker_host")
        patch.setenv("TESTCONTAINERS_HOST_OVERRIDE", "127.0.0.1")
        try:
            subprocess.run(["make", "images", f"VERSION={name}"], cwd=REPOSITORY, check=True, timeout=1800)
            yield name
        finally:
            _works(docker, "rmi", "--no-prune", *(f"moot-{service}:{name}" for service in SERVICES))


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and call.when == "call" and (moot := getattr(item, "funcargs", {}).get("moot")):
        report.sections.append(("container logs", moot.compose("logs", "--tail", "40")))
    return report
