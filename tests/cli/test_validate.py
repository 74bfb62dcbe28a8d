import json
import re

import pytest

from tests.catalog.packs import FILE, FOLDER, REF, SCENARIO, Packs, policy_file, with_launch
from tests.cli.shell import Shell
from tests.support.parts import REPOSITORY
from tests.support.stack import stack

SESSION = "a-session-id-that-repeats"


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.fixture
def packs(tmp_path):
    """In ./packs, with its agents."""
    packs = Packs(tmp_path)
    (packs.built_ins / "_shared").rename(packs.root / "_shared")
    return packs


def test_the_built_in_packs_are_clean_and_need_no_framework_or_server(shell):
    done = shell("validate", "--strict", PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout == ""
    assert "in the built-in packs: no problems." in done.stderr
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "moot_catalog" in imported
    assert imported.isdisjoint({"langgraph", "langchain_core", "crewai", "moot_agent", "litestar", "uvicorn", "grpc"})


def test_a_duplicate_key_and_a_misspelt_one_are_both_reported(shell, packs):
    packs.write(FILE, with_launch("policyVersion: policy.default\npolicyVersion: b").replace("partici", "partic"))
    printed = shell("validate", code=2).stdout
    assert re.search(rf"^packs/{FILE}:20:5: error: .*'policyVersion'", printed, re.MULTILINE)
    assert re.search(rf"^packs/{FILE}:16:5: warning: .*did you mean 'participants'\?", printed, re.MULTILINE)


def test_warnings_fail_only_under_strict(shell, packs):
    packs.write(FILE, with_launch("contextTemplte: {}"))
    assert "0 errors, 1 warning." in shell("validate").stderr
    assert shell.json("validate", "--strict", code=2)[0]["line"] == SCENARIO.count("\n") + 1


def test_the_server_lists_the_same_problems_and_compiles_the_same_launch(shell, packs, tmp_path):
    packs.write(
        FILE, with_launch("contextTemplate: {sum: '{{ inputs.amount }}'}\nkickoffTemplate: [{messageType: Vote}]")
    )
    packs.write(f"{FOLDER}/fixtures/bad.json", '{"amount": "x"}')
    packs.template("large", "defaults: {amount: 900}")
    arguments = ("compile", "p/s", "-t", "large", "-i", "amount=7", "--session-id", SESSION)
    with stack(tmp_path, PACKS_DIR=str(packs.root)) as api:
        problems = api.http.get("/registry/problems").json()
        launch = api.post(f"/launch/compile?sessionId={SESSION}", REF, "large", {"amount": 7}).json()
        remote = shell(*arguments, "--url", api.server.url).stdout
    assert len(problems) == 3
    assert shell.json("validate", code=2) == problems
    assert launch["scenarioMeta"]["sessionContext"] == {"sum": 7}
    assert json.loads(remote) == launch
    assert shell(*arguments).stdout == remote


def test_a_read_only_runtime_runs_on_the_written_policies(shell, tmp_path):
    folder = tmp_path / "for runtime"
    shell("policies", folder)
    with stack(tmp_path, "real", {"MACP_POLICIES_DIR": str(folder)}) as api:
        assert api.outcome("starter/expense-approval@1.0.0")["action"] == "approve"
        assert api.outcome("starter/expense-approval@1.0.0", "no-receipt")["action"] == "decline"


def test_no_policy_is_written_while_the_runtime_would_refuse_one(shell, packs, tmp_path):
    packs.write(FILE, with_launch("policyVersion: ../odd name"))
    packs.write("p/policies/a.yaml", policy_file("../odd name", "{voting: {algorithm: most}}"))
    assert "a.yaml:4:" in shell("policies", "out", code=2).stderr
    assert not (tmp_path / "out").exists()
    packs.write("p/policies/a.yaml", policy_file("../odd name"))
    shell("policies", "out")
    [file] = (tmp_path / "out").iterdir()
    assert json.loads(file.read_text())["policy_id"].startswith("../odd name+")


def test_schemas_are_written_as_published(shell, tmp_path):
    shell("schemas", "out")
    written, published = (
        {f.name: f.read_text() for f in at.iterdir()} for at in (tmp_path / "out", REPOSITORY / "schemas")
    )
    assert written == published
    assert "cannot write" in shell("schemas", "out/pack.schema.json/below", code=2).stderr
