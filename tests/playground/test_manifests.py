"""How the playground's agent manifests load."""

import json

import pytest

from tests.catalog.packs import Packs, agent_file


@pytest.fixture
def packs(tmp_path):
    return Packs(tmp_path)


def manifest(packs, ref="judge", kind="python_file", value="agents/judge/main.py", file=None, **host):
    entrypoint = {"type": kind, "value": value}
    body = {"id": ref, "name": "Worker", "framework": "langgraph", "entrypoint": entrypoint, "host": host}
    packs.write(f"../agents/manifests/{file or ref}.json", json.dumps(body))


def test_a_workers_code_travels_without_secrets_or_dependencies(packs):
    manifest(packs, args=["-v"], env={"PYTHONPATH": "lib"})
    code = {"agents/judge/main.py", "agents/common.py", "lib/words.py"}
    for name in (*code, "agents/.env", "agents/node_modules/a.js", "agents/venv/a.py", "secrets.txt", "data/a.csv"):
        packs.write(f"../{name}", "")
    agent = packs.agent("judge")
    assert (agent.command, agent.framework) == (["python3", "agents/judge/main.py", "-v"], "langgraph")
    assert packs.snapshot.bundles[agent.bundle].files.keys() == code
    assert packs.errors + packs.warnings == []
    packs.write("../agents/common.py", "changed = True")
    assert packs.agent("judge").bundle != agent.bundle


def test_a_worker_in_the_projects_own_folder_takes_only_source_files(packs):
    manifest(packs, kind="python_module", value="worker")
    for name in ("worker.py", "words.py", "secrets.txt"):
        packs.write(f"../{name}", "")
    assert packs.snapshot.bundles[packs.agent("judge").bundle].files.keys() == {"worker.py", "words.py"}


def test_an_agent_in_the_packs_comes_before_a_manifest(packs):
    manifest(packs, kind="python_module", value="installed.worker")
    assert packs.agent("judge").command == ["python3", "-m", "installed.worker"]
    packs.write("_shared/agents/judge/agent.yaml", agent_file("Own"))
    assert packs.agent("judge").name == "Own"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "'agents/judge/main.py' is not in the folder"),
        ({"value": "../outside.py"}, "'../outside.py' is not in the folder"),
        ({"kind": "node_file", "value": "src/judge.ts"}, "'dist/judge.js' is not in the folder"),
        ({"cwd": ".."}, "host.cwd must be inside"),
        ({"kind": "container"}, "entrypoint.type must be"),
        ({"kind": "python_module", "env": {"A=B": ""}}, "cannot name an environment variable"),
    ],
)
def test_a_broken_manifest_never_falls_through_to_a_namesake(packs, fields, cause):
    manifest(packs, **fields)
    error = packs.refusal()
    assert error.startswith("../agents/manifests/judge.json:1:")
    assert cause in error


def test_two_manifests_with_one_id_conflict(packs):
    for file in ("one", "two"):
        manifest(packs, kind="python_module", file=file)
    assert len(packs.errors) == 2
    assert packs.snapshot.scenarios == {}


@pytest.mark.parametrize(
    ("ref", "kind", "value", "runs_if_present"),
    [
        ("fraud-agent", "python_file", "agents/langgraph_worker/main.py", True),
        ("risk-agent", "node_file", "src/example-agents/runtime/risk-decider.worker.ts", False),
    ],
)
def test_a_built_in_agent_serves_for_a_stock_worker_that_cannot_run(packs, ref, kind, value, runs_if_present):
    packs.write(f"../stock/_shared/agents/{ref}/agent.yaml", agent_file("Stock"))
    packs.edit("agentRef: judge", f"agentRef: {ref}")
    manifest(packs, ref, kind, value)
    assert packs.agent(ref).name == "Stock"
    assert [f"the built-in {ref} serves" in warning for warning in packs.warnings] == [True]
    packs.write(f"../{value}", "")
    assert packs.agent(ref).name == ("Worker" if runs_if_present else "Stock")
