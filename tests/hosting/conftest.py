from pathlib import Path

import pytest

from tests.support.stack import RUNTIMES, stack

PACKS = str(Path(__file__).with_name("packs"))


@pytest.fixture(scope="package", params=RUNTIMES)
def either(request, tmp_path_factory):
    """The jury pack, on each runtime in turn."""
    with stack(tmp_path_factory.mktemp("stack"), request.param, PACKS_DIR=PACKS) as api:
        yield api


@pytest.fixture(scope="package")
def api(tmp_path_factory):
    secrets = {"AUTH_API_KEYS": "front-door-key", "DATABASE_PASSWORD": "hunter2", "OPENAI_API_KEY": "sk-unused"}
    shared = {"MOOT_AGENT_ENV": "REGION", "REGION": "north"}
    with stack(tmp_path_factory.mktemp("stack"), PACKS_DIR=PACKS, **secrets, **shared) as api:
        yield api
