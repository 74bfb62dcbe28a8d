"""`moot new`: what it makes validates and runs, and what it refuses leaves no trace."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from moot_catalog.loader import Loader
from moot_catalog.nodes import Report
from moot_catalog.syntax import parse
from moot_cli.main import KINDS, main
from moot_cli.scaffold import starters
from moot_cli.scaffold.rewriting import rewrite
from tests.cli.shell import Shell
from tests.cli.test_install import uv, wheel
from tests.support.parts import REPOSITORY, program
from tests.support.stack import RUNTIMES, stack

EXPENSE = "starter/expense-approval"
REFUND = "packs/shop/scenarios/refund/1.0.0"
SESSION = "3f2b8a1e-5c4d-4e6f-8a9b-0c1d2e3f4a5b"


@pytest.fixture
def moot(tmp_path, monkeypatch):
    """The command in this process, which is quicker than a shell, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PACKS_DIR", raising=False)

    def invoke(line, code=0):
        done = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.output

    return invoke


def tree(folder="."):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def refused(moot, line):
    before = tree()
    message = moot(line, code=2)
    assert tree() == before
    return message


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def edit(name, old, new):
    assert old in Path(name).read_text()
    write(name, Path(name).read_text().replace(old, new))


def scenarios(root="packs"):
    return Loader(Path(root)).load().snapshot.scenarios


def votes(run):
    assert run["error"] is None, run["error"]
    return {vote["participantId"]: vote["vote"] for vote in run["outcome"]["votes"]}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_agent_validates_and_judges(moot, tmp_path, kind):
    if kind == "assessor":
        program("node", "to run an assessor")
    moot(f"new shop/refund --kind {kind}")
    moot("validate --strict")
    run = Shell(tmp_path).json("run", "shop/refund", "--template", "large")
    assert votes(run) == {"finance": "APPROVE", "manager": "REJECT"}
    assert run["outcome"]["action"] == "decline"
    assert run["agents"][1]["framework"] == starters.KINDS[kind].framework


def test_the_option_offers_every_kind():
    assert tuple(starters.KINDS) == KINDS


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_new_agent_and_policy_join_a_scenario_without_changing_its_files(moot, tmp_path, runtime):
    moot(f"new shop/costs --from {EXPENSE}")
    before = tree()
    said = moot("new shop/costs --agent legal --kind command --policy strict")
    assert said.endswith("moot run shop/costs --template with-legal-and-strict\n")
    assert before.items() <= tree().items()
    moot("validate --strict")
    with stack(tmp_path, runtime, PACKS_DIR=str(tmp_path / "packs")) as api:
        case = ("shop/costs@1.0.0", "with-legal-and-strict")
        run = api.run(*case)
        assert votes(run) == {"budget": "APPROVE", "manager": "REJECT", "audit": "APPROVE", "legal": "APPROVE"}
        assert run["outcome"]["action"] == "approve"
        assert api.outcome(*case, inputs={"amount": 100, "hasReceipt": False})["reason"].startswith("Blocked by audit")


def test_the_starter_packs_node_assessor_takes_part(tmp_path):
    program("node", "to run an assessor")
    with stack(tmp_path) as api:
        for inputs, vote in [
            ({"amount": 940}, "APPROVE"),
            ({"amount": 700}, "ABSTAIN"),
            ({"amount": 700, "hasReceipt": False}, "REJECT"),
        ]:
            assert votes(api.run(f"{EXPENSE}@1.0.0", "node-assessor", inputs))["pattern"] == vote


@pytest.mark.timeout(600)
def test_an_installed_wheel_scaffolds_and_forks_without_being_activated(tmp_path):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--constraint", REPOSITORY / "constraints.txt", wheel(tmp_path))
    shell = Shell(tmp_path, str(venv / "bin/moot"), PATH=os.defpath)
    shell("new", "shop/costs", "--from", EXPENSE)
    shell("new", "shop/refund", "--kind", "command")
    shell("validate", "--strict")
    assert shell.json("run", "shop/refund")["outcome"]["action"] == "approve"
    (built_in,) = venv.glob("lib/*/site-packages/moot_catalog/packs")
    assert "built-in" in shell("new", "shop/refund", "--packs", built_in, code=2).stderr


@pytest.mark.parametrize(
    ("line", "ref", "following"),
    [
        ("shop", "shop/example@1.0.0", "shop/example"),
        ("shop refund --version 2.1.0", "shop/refund@2.1.0", "shop/refund"),
        ("no/2024 --agent null --policy 1e3", "no/2024@1.0.0", "no/2024"),
        ("012/0x1f@1.0.0-rc.1+b", "012/0x1f@1.0.0-rc.1+b", "012/0x1f"),
        ("std/majority", "std/majority@1.0.0", "std/majority"),
        (f"on/2024-01-15 --from {EXPENSE}", "on/2024-01-15@1.0.0", "on/2024-01-15"),
    ],
)
def test_names_stay_text_for_any_yaml_reader(moot, line, ref, following):
    assert moot(f"new {line}").endswith(f"  moot run {following}\n")
    moot("validate --strict")
    assert list(scenarios()) == [ref]
    (file,) = Path("packs").rglob("scenario.yaml")
    assert "{pack}/{scenario}@{version}".format(**yaml.safe_load(file.read_text())["metadata"]) == ref


def test_it_writes_where_the_option_or_the_variable_says(moot, monkeypatch):
    monkeypatch.setenv("PACKS_DIR", "named")
    moot("new shop/refund")
    assert moot("new shop/order --packs 'my packs/new'").endswith("--packs 'my packs/new'\n")
    assert [*scenarios("named"), *scenarios("my packs/new")] == ["shop/refund@1.0.0", "shop/order@1.0.0"]


def test_a_pack_is_found_by_its_slug(moot):
    moot("new shop/refund")
    Path("packs/shop").rename("packs/store")
    assert "packs/store/agents/legal/agent.py" in moot("new shop --agent legal")
    assert "holds the pack 'shop'" in refused(moot, "new store/order")


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("'My Pack/x'", "such as 'my-pack'"),
        ("../x", "cannot name a pack"),
        ("_shared/x", "cannot name a pack"),
        ("shop/", "cannot name a scenario"),
        ("shop/a/b", "cannot name a scenario"),
        ("'shop/x\n'", "cannot name a scenario"),
        (f"shop/{'x' * 65}", "up to 64"),
        ("shop/x@1.0", "no SemVer"),
        ("shop/x@1.0.0 --version 2.0.0", "given twice"),
        ("agent legal", "--agent NAME"),
        ("shop --agent ../x", "cannot name an agent"),
        ("shop --policy ''", "cannot name a policy"),
        ("shop --agent coordinator", "stock"),
        ("shop", "exists already"),
        ("shop/refund", "exists already"),
        ("shop/refund@2.0.0", "moot new shop/refund@2.0.0 --from shop/refund@1.0.0"),
        ("shop/refund --from shop/refund", "exists already"),
        ("shop/refund --agent refund-agent", "exists already"),
        ("shop/refund --policy refund", "already"),
        ("shop/refund@3.0.0 --agent legal", "version not found"),
        ("shop/x --from starter/expense-aproval", f"did you mean '{EXPENSE}'"),
        ("shop/x --from shop/refund@9.0.0", "version not found"),
        ("shop/x --from shop/refund --agent legal", "second"),
        (f"{EXPENSE} --agent legal", "make it yours first"),
        ("shop/x --packs packs/shop", "one pack"),
        ("shop/x --packs packs/shop/pack.yaml", "not a folder"),
        (f"shop/x --packs {shlex.quote(str(REPOSITORY / 'packs'))}", "built-in"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(moot, line, why):
    moot("new shop/refund")
    assert why in refused(moot, f"new {line}")


def test_a_checkouts_own_packs_folder_may_be_written(moot, monkeypatch, tmp_path):
    shutil.copytree(REPOSITORY / "packs", "packs")
    monkeypatch.setattr("moot_cli.scaffold.folder.built_in_packs", lambda: tmp_path / "packs")
    moot("new starter/mine")
    assert "starter/mine@1.0.0" in scenarios()


@pytest.mark.parametrize("folder", ["packs", REFUND])
def test_it_makes_no_packs_folder_inside_another(moot, monkeypatch, folder):
    moot("new shop/refund")
    monkeypatch.chdir(folder)
    assert "--packs" in refused(moot, "new shop/order")


def test_a_write_that_fails_halfway_is_taken_back(moot):
    write("packs/shop/policies", "a file where a folder must go")
    assert "cannot write packs/shop/policies/refund.yaml" in refused(moot, "new shop/refund")


def test_it_writes_through_no_link_that_leaves_the_packs_folder(moot, tmp_path):
    moot("new shop/refund")
    Path("elsewhere").mkdir()
    Path("packs/depot").symlink_to(tmp_path / "elsewhere")
    assert "link" in refused(moot, "new depot/order")


def test_a_new_agent_never_displaces_one_that_a_scenario_uses(moot):
    moot("new shop/card --from fraud/high-value-new-device")
    assert "would change shop/card@1.0.0" in refused(moot, "new shop --agent fraud-agent")


def test_a_fork_compiles_to_the_same_launch_but_for_its_name(moot, tmp_path):
    moot(f"new mine/copied@2.0.0 --from {EXPENSE}")
    shell, options = Shell(tmp_path), ("--template", "unanimous", "--session-id", SESSION)
    original = shell("compile", EXPENSE, *options, "--packs", REPOSITORY / "packs").stdout
    renamed = original.replace("expense-approval@1.0.0", "copied@2.0.0").replace("expense-approval", "copied")
    renamed = renamed.replace("starter/", "mine/").replace('"starter"', '"mine"')
    expected = json.loads(renamed)
    expected["runDescriptor"]["execution"]["tags"].append("starter")  # the scenario's own tag, no longer a repeat
    assert json.loads(shell("compile", "mine/copied", *options).stdout) == expected


def test_every_built_in_scenario_forks_into_one_pack(moot):
    originals = scenarios(REPOSITORY / "packs")
    for number, ref in enumerate(originals):
        moot(f"new mine/s{number} --from {ref}")
    moot("validate --strict")
    assert [scenarios()[f"mine/s{number}@1.0.0"] for number in range(len(originals))] == list(originals.values())


def test_the_playgrounds_scenarios_fork(moot, reference):
    shutil.copytree(reference / "playground/packs", "packs")
    shutil.copytree(reference / "playground/policies", "policies")
    originals = scenarios()
    assert len(originals) >= 3
    for number, (ref, original) in enumerate(originals.items()):
        moot(f"new mine/s{number} --from {ref}")
        assert scenarios()[f"mine/s{number}@1.0.0"] == original
    assert [each for each in Loader(Path("packs")).load().problems if "its folder" in each.message] == []


@pytest.mark.parametrize("ref", ["shop/refund@2.0.0", "shop/other@1.0.0", "depot/other@1.0.0"])
def test_a_fork_keeps_its_includes_comments_and_data(moot, ref):
    moot("new shop/refund")
    moot("new shop --agent unused --policy unused")
    write("packs/_shared/ttl.yaml", "300000")
    write("packs/shop/data/amount.yaml", "{type: number, default: !include ../scenarios/refund/usual.yaml}")
    write("packs/shop/scenarios/refund/usual.yaml", "99")
    write("packs/shop/data/about.yaml", "{pack: shop, scenario: refund, version: 1.0.0, name: Refund}")
    write("packs/shop/data/voting.yaml", "algorithm: supermajority")
    edit("packs/shop/policies/refund.yaml", "algorithm: supermajority", "<<: !include ../data/voting.yaml")
    file = f"{REFUND}/scenario.yaml"
    edit(file, "300000", "!include ../../../../_shared/ttl.yaml # five minutes")
    edit(file, "{type: number, minimum: 0, default: 250}", "!include ../../../data/amount.yaml")
    edit(file, "  pack: shop\n  scenario: refund\n", "  <<: !include ../../../data/about.yaml\n")
    edit(file, "  version: 1.0.0", "  version: &version 1.0.0")
    edit(file, "modeVersion: 1.0.0", "modeVersion: *version")
    edit(f"{REFUND}/templates/large.yaml", "  slug:", "  scenarioVersion: shop/refund@1.0.0\n  slug:")
    original, before = scenarios()["shop/refund@1.0.0"], tree()

    said = moot(f"new {ref} --from shop/refund")
    assert "unused" not in said
    assert before.items() <= tree().items()
    if ref.startswith("depot"):
        shutil.rmtree("packs/shop")
    assert scenarios()[ref] == original
    assert Loader(Path("packs")).load().problems == []
    folder = Path("packs", ref.replace("/", "/scenarios/").replace("@", "/"))
    assert "!include ../../../../_shared/ttl.yaml # five minutes" in (folder / "scenario.yaml").read_text()
    assert json.loads((folder / "fixtures/sample.json").read_text()) == {"amount": 120}


@pytest.mark.parametrize(
    ("file", "old", "new", "why"),
    [
        ("agents/audit-agent/agent.py", "75", "10", "the agent 'audit-agent' is not the same"),
        ("policies/majority-veto.yaml", "0.5", "0.9", "the policy 'policy.moot.starter.majority-veto' is not the same"),
    ],
)
def test_a_fork_shares_a_namesake_only_if_it_is_the_same(moot, file, old, new, why):
    moot(f"new mine/first --from {EXPENSE}")
    assert "agents/" not in moot(f"new mine/second --from {EXPENSE}")
    edit(f"packs/mine/{file}", old, new)
    assert why in refused(moot, f"new mine/third --from {EXPENSE}")


def test_a_broken_scenario_is_not_forked_nor_an_older_one_in_its_place(moot):
    moot("new shop/refund@2.0.0")
    moot("new shop/refund@10.0.0 --from shop/refund")
    edit("packs/shop/scenarios/refund/10.0.0/scenario.yaml", "ttlMs: 300000", "ttlMs: soon")
    assert "10.0.0/scenario.yaml:21" in refused(moot, "new shop/other --from shop/refund")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    name=st.from_regex(r"[a-z0-9][a-z0-9.-]{0,6}", fullmatch=True) | st.sampled_from(["no", "null", "1e3", "0o7"]),
    old=st.sampled_from(["old", "'old'", '"old"', "!!str old", ">-\n    old"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_rewriting_a_value_keeps_the_rest_of_the_file(name, old, line_end, encoding):
    head, tail = "# é 🙂\nmetadata:\n  pack: ", "\n  name: old # kept\nspec: {pack: old}\n"
    content = (head + old + tail).replace("\n", line_end).encode(encoding)
    rewritten = rewrite(content, {("metadata", "pack"): name}, lambda at, path: path)
    assert parse(rewritten, "x.yaml", Report(), None).get("metadata", "pack").value == name
    assert rewritten.decode(encoding).startswith(head.replace("\n", line_end))
    assert rewritten.decode(encoding).endswith(tail.replace("\n", line_end))
