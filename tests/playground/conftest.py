import shutil
from pathlib import Path

import pytest

from tests.support.stack import RUNTIMES, stack

PROJECT = Path(__file__).with_name("project")


@pytest.fixture(scope="package", params=RUNTIMES)
def api(request, tmp_path_factory):
    """A stack on a project of our own, laid out as the playground's repository is."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(PROJECT, folder, dirs_exist_ok=True)
    with stack(folder, request.param, RISK_DECIDER_SUSPEND_HOLD_MS="50") as running:
        yield running
