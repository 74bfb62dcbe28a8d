import pytest

from moot_shared.contracts.wire import digest
from moot_shared.errors import Code
from tests.catalog.packs import FILE, REF, agent_file, policy_file, with_launch

JUDGE = "p/agents/judge"


def under_policy(packs, policy_id):
    packs.write(FILE, with_launch(f"policyVersion: {policy_id}"))


def test_agents_are_looked_up_nearest_first(packs):
    assert packs.agent("judge").name == "Stock"
    for folder in ("_shared", "p"):
        packs.write(f"{folder}/agents/judge/agent.yaml", agent_file(folder))
        assert packs.agent("judge").name == folder


def test_policies_are_looked_up_nearest_first(packs):
    under_policy(packs, "mine")
    for folder in ("../stock/_shared", "..", "_shared", "p"):
        packs.write(f"{folder}/policies/any-name.yaml", policy_file("mine") + f"description: {folder}")
        assert packs.snapshot.policies[packs.variant().policy].description == folder


def test_another_packs_agent_is_not_found(packs):
    packs.write("q/pack.yaml", (packs.root / "p/pack.yaml").read_text().replace("slug: p", "slug: q"))
    packs.write("q/agents/jugde/agent.yaml", agent_file("Theirs"))
    packs.edit("agentRef: judge", "agentRef: jugde")
    assert packs.refusal() == f"{FILE}:17:40: agent not found: 'jugde'; did you mean 'judge'?"
    assert packs.snapshot.refusals[REF].error_code is Code.AGENT_NOT_FOUND


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("{", "not valid YAML"),
        ("{framework: custom}", "and has none"),
        ("{coordinator: true, command: [run]}", "and has command and coordinator"),
        ("{entrypoint: agent.py}", "entrypoint must be module:name"),
        ("{command: node run.js}", "spec.command must be a list"),
        ("{assessor: []}", "spec.assessor must not be empty"),
        ("{coordinator: true, framework: langgrap}", "did you mean 'langgraph'?"),
        ("{coordinator: true, env: {A=B: 1}}", "cannot name an environment variable"),
    ],
)
def test_a_broken_agent_never_falls_through(packs, spec, cause):
    packs.write(f"{JUDGE}/agent.yaml", agent_file("Mine", spec))
    error = packs.refusal()
    assert error.startswith(f"{JUDGE}/agent.yaml:")
    assert cause in error


def test_an_agent_folder_without_its_file_never_falls_through(packs):
    packs.write(f"{JUDGE}/agent.py", "")
    assert "has no agent.yaml" in packs.refusal()


def test_the_stock_coordinator_has_nothing_to_start(packs):
    chair = packs.agent("chair")
    assert (chair.entrypoint, chair.assessor, chair.command) == (None, None, None)


def test_an_agents_folder_is_its_bundle(packs):
    packs.write(f"{JUDGE}/agent.yaml", agent_file("Mine", "{command: [./run, 1.10], env: {DEBUG: true, PORT: 080}}"))
    packs.write(f"{JUDGE}/run", "#!/bin/sh").chmod(0o755)
    packs.write(f"{JUDGE}/lib/table.bin", b"\xff\x00")
    packs.write(f"{JUDGE}/.env", "KEY=secret")
    packs.write(f"{JUDGE}/lib/__pycache__/x.pyc", "")
    (packs.root / JUDGE / "common.py").symlink_to(packs.write("_shared/common.py", "x = 1"))
    agent = packs.agent("judge")
    bundle = packs.snapshot.bundles[agent.bundle]
    assert (agent.command, agent.env) == (["./run", "1.10"], {"DEBUG": "true", "PORT": "080"})
    assert sorted(bundle.files) == ["agent.yaml", "common.py", "lib/table.bin", "run"]
    assert (bundle.files["lib/table.bin"], bundle.executables) == (b"\xff\x00", ["run"])
    assert agent.bundle == digest(bundle)

    (packs.root / JUDGE / "run").chmod(0o644)
    assert packs.snapshot.bundles[packs.agent("judge").bundle].executables == []


@pytest.mark.parametrize("target", ["../private/key", "../private"])
def test_a_bundle_never_leaves_the_root(packs, target):
    packs.write("../private/key", "secret")
    packs.write(f"{JUDGE}/agent.yaml", agent_file("Mine"))
    (packs.root / JUDGE / "link").symlink_to(packs.root / target)
    assert "leads outside the packs folder" in packs.refusal()


@pytest.mark.parametrize(("count", "size"), [(2, 3_000_000), (1001, 0)])
def test_a_bundle_has_limits(packs, count, size):
    packs.write(f"{JUDGE}/agent.yaml", agent_file("Mine"))
    for number in range(count):
        packs.write(f"{JUDGE}/{number}.bin", bytes(size))
    assert "past the limit" in packs.refusal()


def test_links_in_a_circle_end_at_the_limit(packs):
    packs.write(f"{JUDGE}/agent.yaml", agent_file("Mine"))
    for name in ("a", "b"):
        (packs.root / JUDGE / name).symlink_to(".")
    assert REF in packs.snapshot.refusals


def test_hints_are_derived_for_each_variant_where_none_are_given(packs):
    rules = """{voting: {algorithm: supermajority, threshold: 0.66}, evaluation: {minimum_confidence: 0.6},
      objection_handling: {critical_severity_vetoes: true, veto_threshold: 2}}"""
    packs.write("p/policies/strict.yaml", policy_file("strict", rules))
    packs.template("strict", "overrides: {launch: {policyVersion: strict}}")
    packs.template("hinted", "overrides: {launch: {policyVersion: strict, policyHints: {type: own}}}")
    assert packs.variant().launch.policy_hints["type"] == "none"
    assert packs.variant("hinted").launch.policy_hints == {"type": "own"}
    assert packs.variant("strict").launch.policy_hints == {
        "type": "supermajority",
        "threshold": 0.66,
        "vetoEnabled": True,
        "vetoThreshold": 2,
        "minimumConfidence": 0.6,
        "designatedRoles": [],
    }


@pytest.mark.parametrize(("policy_id", "kind"), [("policy.default", "none"), ("policy.std.unanimous", "unanimous")])
def test_a_reserved_policy_is_left_to_the_runtime(packs, policy_id, kind):
    under_policy(packs, policy_id)
    assert (packs.variant().policy, packs.variant().launch.policy_hints["type"]) == (None, kind)


@pytest.mark.parametrize("policy_id", ["policy.std.majorty", "policy.mine"])
def test_an_unknown_policy_is_refused(packs, policy_id):
    under_policy(packs, policy_id)
    assert f"policy not found: '{policy_id}'" in packs.refusal()
    assert packs.snapshot.refusals[REF].error_code is Code.POLICY_NOT_FOUND


def test_a_default_policy_that_constrains_nothing_is_accepted(packs):
    rules = "{voting: {algorithm: none, quorum: {type: count, value: 0}}, commitment: {authority: initiator_only}}"
    packs.write("p/policies/default.yaml", policy_file("policy.default", rules, "*"))
    assert (packs.errors, packs.variant().policy) == ([], None)


@pytest.mark.parametrize(
    ("policy_id", "rules"),
    [
        ("policy.default", "{voting: {algorithm: majority}}"),
        ("policy.default", "{objection_handling: {critical_severity_vetoes: true}}"),
        ("policy.default", "{threshold: {value: 2}}"),
        ("policy.std.majority", "{voting: {algorithm: unanimous}}"),
    ],
)
def test_rules_under_a_reserved_id_are_an_error(packs, policy_id, rules):
    under_policy(packs, policy_id)
    packs.write("p/policies/own.yaml", policy_file(policy_id, rules))
    assert "would be ignored" in packs.refusal()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("other.json", '{"policy_id": "mine", "rules": {'),
        ("other.yaml", policy_file("mine").replace("policy_id", "policyId")),
        ("other.yaml", policy_file("mine").replace("schema_version: 3", "schema_version: 4")),
        ("mine.yaml", ""),
    ],
)
def test_a_broken_policy_never_falls_through(packs, name, content):
    under_policy(packs, "mine")
    packs.write("_shared/policies/mine.yaml", policy_file("mine"))
    packs.write(f"p/policies/{name}", content)
    assert packs.refusal().startswith(f"p/policies/{name}:")


def test_a_policy_for_another_mode_is_an_error(packs):
    under_policy(packs, "mine")
    packs.write("p/policies/mine.yaml", policy_file("mine", "{}", "macp.mode.quorum.v1"))
    assert "is for the mode 'macp.mode.quorum.v1'" in packs.refusal()


def test_two_policies_with_one_id_are_a_conflict(packs):
    under_policy(packs, "mine")
    for name in ("a", "b"):
        packs.write(f"../policies/{name}.yaml", policy_file("mine"))
    assert "../policies/a.yaml and ../policies/b.yaml are both the policy" in packs.snapshot.refusals[REF].message
