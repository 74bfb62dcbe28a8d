"""What goes wrong with CrewAI in the field."""

import json
import shutil

import pytest

from tests.playground.conftest import PROJECT
from tests.playground.test_odd_packs import ODD
from tests.support.stack import stack

CREWS = 16


@pytest.fixture(scope="module")
def crews(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crews")
    shutil.copytree(PROJECT, folder, dirs_exist_ok=True)
    (home := folder / "home").mkdir(mode=0o500)
    with stack(folder, HOME=str(home), MOOT_RUN_SLOTS=str(CREWS)) as api:
        api.home = home
        yield api


def said(run):
    assert run["status"] == "completed", run["error"]
    return json.loads(run["outcome"]["votes"][0]["reason"])


def test_braces_in_an_input_reach_the_model_unchanged(crews):
    note = '{"vote": "yes"} and {name} and {count} and {input}'
    assert f"<{note}>" in said(crews.run(ODD, "crew", {"note": note}))["asked"]


def test_many_crews_at_once_each_have_private_storage_under_a_read_only_home(crews, tmp_path):
    meeting = {"place": str(tmp_path), "crews": CREWS}
    runs = [crews.submit(ODD, "crew", {"meeting": meeting}) for _ in range(CREWS)]
    assert len({said(crews.wait(run))["storage"] for run in runs}) == CREWS
    assert list(crews.home.iterdir()) == []
