import json
import random
import shutil

import pytest
import yaml

from moot_catalog.loader import Loader
from moot_catalog.modes import MODES
from tests.catalog.packs import FILE, FOLDER, REF, SCENARIO, agent_file, policy_file, with_launch

DECISION, QUORUM = "macp.mode.decision.v1", "macp.mode.quorum.v1"
TASK, HANDOFF = "macp.mode.task.v1", "macp.mode.handoff.v1"
OPENINGS = {
    DECISION: "{kind: proposal, payload: {proposalId: 'p-{{ inputs.amount }}', option: pay, supporting_data: aGk=}}",
    "macp.mode.proposal.v1": "{kind: proposal, payload: {proposal_id: p, title: Offer, tags: [a]}}",
    TASK: "{messageType: TaskRequest, payload: {task_id: t, requested_assignee: b}}",
    HANDOFF: "{messageType: HandoffOffer, payload: {handoff_id: h, target_participant: b}}",
    QUORUM: "{messageType: ApprovalRequest, payload: {request_id: r, required_approvals: 2}}",
    "ext.multi_round.v1": "{messageType: Contribute, payload: {value: x}}",
}


def only(packs, severity, pointing_at):
    """The message of the one problem, having checked where it points and that the scenario is still served."""
    [problem] = packs.loader.load().problems
    line = (packs.root / problem.path).read_text().splitlines()[problem.line - 1]
    assert line[problem.column - 1 :].startswith(pointing_at), problem
    assert problem.severity == severity
    assert not packs.variant().stale
    return problem.message


def launch(packs, lines, mode=DECISION):
    packs.write(FILE, with_launch(lines).replace(DECISION, mode))


def govern(packs, rules, mode=DECISION, more=""):
    packs.write("p/policies/mine.yaml", policy_file("mine", rules, mode))
    launch(packs, f"policyVersion: mine\n{more}", mode)


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_takes_its_opening_message_and_any_signal(packs, mode):
    launch(packs, f"kickoffTemplate: [{OPENINGS[mode]}, {{kind: context, payload: {{any: thing}}}}]", mode)
    assert packs.loader.load().problems == []


@pytest.mark.parametrize(
    ("name", "severity", "advice"),
    [
        ("macp.mode.decison.v1", "error", DECISION),
        ("macp.modes.decision.v1", "error", DECISION),
        ("quorum", "error", QUORUM),
        ("macp.mode.multi_round.v1", "error", "did you mean 'ext.multi_round.v1'"),
        ("ext.auction.v1", "warning", "has it as an extension"),
        ("ext.multi_round.v2", "warning", "did you mean 'ext.multi_round.v1'"),
    ],
)
def test_an_unknown_mode_is_an_error_unless_it_may_be_an_extension(packs, name, severity, advice):
    packs.edit(DECISION, name)
    assert advice in only(packs, severity, name)


def test_a_built_in_mode_has_one_version(packs):
    packs.edit("modeVersion: 1.0.0", "modeVersion: 1.10")
    assert "write 1.0.0" in only(packs, "warning", "1.10")
    assert packs.variant().launch.mode_version == "1.10"


@pytest.mark.parametrize(
    ("mode", "old", "new", "at", "advice"),
    [
        (DECISION, "supporting_data", "rational", "rational", "did you mean 'rationale'?"),
        (TASK, "id: t", "id: '{{ inputs.amount }}'", "'{{", "must be text, not the input's int value"),
        (DECISION, "aGk=", "'Hello, you'", "'Hello", "base64"),
        (DECISION, "kind: proposal", "messageType: proposal", "proposal", "did you mean 'Proposal'?"),
        ("macp.mode.proposal.v1", "[a]", "a", "a}", "must be a list"),
        (TASK, "messageType: TaskRequest", "kind: proposal", "proposal", "opens with messageType: TaskRequest"),
        (TASK, "{messageType", "{from: b, messageType", "b,", "only the initiator"),
        (HANDOFF, "participant: b", "participant: c", "c}", "not the id of a participant"),
        (QUORUM, "2", "3", "3", "from 1 to 2"),
        (QUORUM, "2", "many", "many", "a whole number"),
        ("ext.multi_round.v1", "{value: x}", "{}", "{}", "Contribute needs value"),
        (
            "ext.multi_round.v1",
            "payload: {value: x}",
            "payloadEnvelope: {encoding: proto, proto: {typeName: a.B, value: {value: x}}}",
            "a.B",
            "write macp.modes.multi_round.v1.ContributePayload",
        ),
    ],
)
def test_a_kickoff_that_does_not_fit_the_mode(packs, mode, old, new, at, advice):
    launch(packs, f"initiatorParticipantId: a\nkickoffTemplate: [{OPENINGS[mode].replace(old, new)}]", mode)
    assert advice in only(packs, "error", at)


@pytest.mark.parametrize(
    ("old", "new", "at", "advice"),
    [
        ("option: pay, ", "", "{proposalId", "Proposal needs option"),
        ("option: pay", "option: 7", "7", "must be text"),
        ("supporting_data", "goal", "goal", "has no field 'goal'"),
        ("kind: proposal", "messageType: Briefing", "Briefing", "no kickoff message 'Briefing'"),
    ],
)
def test_a_decision_kickoff_that_the_playground_would_run_is_a_warning(packs, old, new, at, advice):
    launch(packs, f"kickoffTemplate: [{OPENINGS[DECISION].replace(old, new)}]")
    assert advice in only(packs, "warning", at)


def test_a_command_agent_sends_only_the_initiators_first_kickoff(packs):
    packs.write("p/agents/judge/agent.yaml", agent_file("Plain", "{command: [env]}"))
    launch(packs, f"kickoffTemplate:\n- {OPENINGS[DECISION]}\n- {{from: b}}\n- {{kind: context}}")
    assert "never sent" in only(packs, "warning", "{kind: context}")


@pytest.mark.parametrize(
    ("rules", "severity", "at", "advice"),
    [
        ("{voting: {treshold: 0.5}}", "error", "treshold", "did you mean 'threshold'?"),
        ("{voting: {threshold: 75}}", "error", "75", "0.75 for 75%"),
        ("{voting: {threshold: '0.5'}}", "error", "'0.5'", "must be a number, not the text"),
        ("{commitment: {authority: designated_roles}}", "error", "designated_roles", "mean 'designated_role'?"),
        ("{voting: {algorithm: supermajority, threshold: 0.67}}", "warning", "0.67", "write 0.66"),
        ("{objection_handling: {critical_severity_vetoes: true}}", "warning", "true", "finalize_decline"),
        ("{voting: {quorum: {value: 2}}}", "warning", "{value", "require_vote_quorum"),
        ("{commitment: {designated_roles: [a]}}", "warning", "[a]", "has no effect"),
        ("{x-acme.audit: {}}", "warning", "x-acme", "vendor's extension"),
        ("{voting: {quorum: {value: 3}}, commitment: {require_vote_quorum: true}}", "error", "mine", "never be met"),
        ("{voting: {algorithm: weighted, weights: {z: 1}}}", "error", "mine", "no vote counts"),
        ("{commitment: {authority: designated_role, designated_roles: [chair]}}", "error", "mine", "write 'b'"),
        ("{commitment: {authority: designated_role, designated_roles: [a, z]}}", "warning", "mine", "no participant"),
    ],
)
def test_a_policy_that_would_be_refused_or_would_mislead(packs, rules, severity, at, advice):
    govern(packs, rules)
    assert advice in only(packs, severity, at)


def test_a_quorum_of_more_than_take_part(packs):
    govern(packs, "{threshold: {type: n_of_m, value: 3}}", QUORUM)
    assert "needs 3 approvals, and the scenario has 2" in only(packs, "error", "mine")


def test_hints_are_held_to_the_policy_of_each_template(packs):
    govern(packs, "{voting: {algorithm: majority}}", more="policyHints: {type: majority, description: Ours}")
    assert packs.loader.load().problems == []
    packs.template("strict", "overrides: {launch: {policyVersion: policy.std.unanimous}}")
    assert "but 'unanimous' in 'policy.std.unanimous'" in only(packs, "warning", "majority")


def test_a_placeholder_below_an_input_that_has_no_parts(packs):
    launch(packs, "contextTemplate: {a: '{{ inputs.amount.cents }}'}")
    assert "no input can fill" in only(packs, "error", "'{{")


def test_every_fault_of_an_input_schema_is_reported(packs):
    fields = [
        "a: {type: int}",
        "b: {type: string, required: true}",
        "c: {$ref: '#/$defs/gone'}",
        "d: {type: string, pattern: '('}",
        "e: number",
        "f: {type: string, default: 1}",
        "g: {enum: [x], default: y}",
        "h: {minimun: 1}",
    ]
    packs.edit("amount: {type: number, default: 5}", "\n        ".join(fields))
    assert [problem.line for problem in packs.loader.load().problems] == list(range(10, 18))
    assert REF in packs.snapshot.refusals


@pytest.mark.parametrize(
    ("content", "severity", "at", "advice"),
    [
        ('{\n "amount": "5"\n}', "error", '"5"', "the input 'amount' must be number"),
        ('{"amont": 5}', "warning", '"amont"', "did you mean 'amount'?"),
        ("[1]", "error", "[", "a mapping of inputs"),
        ('{"amount": 1, "amount": 2}', "error", '"amount": 2', "amount"),
    ],
)
def test_a_bad_fixture_is_reported_and_keeps_nothing_out(packs, content, severity, at, advice):
    packs.write(f"{FOLDER}/fixtures/good.json", "{}")
    packs.write(f"{FOLDER}/fixtures/bad.json", content)
    assert advice in only(packs, severity, at)


def test_a_data_file_is_unused_until_some_scenario_includes_it(packs):
    packs.write(f"{FOLDER}/data/outer.yaml", "a: !include inner.json")
    packs.write(f"{FOLDER}/data/inner.json", "1")
    assert len(packs.warnings) == 2
    packs.write("p/scenarios/s/2.0.0/scenario.yaml", with_launch("contextTemplate: !include ../1.0.0/data/outer.yaml"))
    assert packs.warnings == []
    packs.write(f"{FOLDER}/data/outer.yaml", "a: 1")
    assert "it is unused" in only(packs, "warning", "1")


@pytest.mark.parametrize(
    ("spec", "code", "at", "advice"),
    [
        ("{entrypoint: 'agnt:assess'}", "", "'agnt", "did you mean 'agent'?"),
        ("{entrypoint: 'agent:asess'}", "def assess(): asess = 1", "'agent", "did you mean 'assess'?"),
        ("{entrypoint: 'agent:assess'}", "\ndef assess(:", ":", "Python cannot read this"),
        ("{assessor: [node, assess.js]}", "", "assess.js", "has no 'assess.js'"),
    ],
)
def test_an_agents_missing_code(packs, spec, code, at, advice):
    packs.write("p/agents/judge/agent.yaml", agent_file("Own", spec))
    packs.write("p/agents/judge/agent.py", code)
    assert advice in only(packs, "warning", at)


@pytest.mark.parametrize("code", ["from x import y as assess", "if x:\n a, assess = f()", "from x import *"])
def test_an_entrypoint_is_found_without_running_it(packs, code):
    packs.write("p/agents/judge/agent.yaml", agent_file("Own"))
    packs.write("p/agents/judge/agent.py", f"raise SystemExit\n{code}")
    assert packs.warnings == []


def test_a_broken_scenario_still_has_its_other_mistakes_found(packs):
    packs.write("p/policies/mine.yaml", policy_file("mine", "{voting: {algorithm: weighted, weights: {z: 1}}}"))
    packs.write(
        FILE, SCENARIO.replace("1000", "5m") + "    policyVersion: mine\n    kickoffTemplate: [{messageType: Vote}]"
    )
    packs.write(f"{FOLDER}/fixtures/bad.json", json.dumps({"amount": None}))
    for words in ("ttlMs", "no vote counts", "needs proposal_id", "must be number"):
        assert sum(words in error for error in packs.errors) == 1


def test_the_playgrounds_packs_get_warnings_only(reference, tmp_path):
    for layer in (reference / "playground", reference / "playground/newer"):
        for name in ("packs", "policies"):
            for file in (path for path in (layer / name).rglob("*") if path.is_file()):
                (target := tmp_path / file.relative_to(layer)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
        catalog = Loader(tmp_path / "packs").load()
        assert {problem.severity for problem in catalog.problems} == {"warning"}
        assert len(catalog.snapshot.scenarios) == 4


def slots(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from slots(child)


def test_no_misplaced_value_stops_the_checks(packs):
    rng = random.Random(4)
    odd = [None, True, -1, 0.5, 1e300, 10**30, "", "1e3", "é", "{{ inputs.amount }}", "{{", [], [None], [{}], {"a": []}]
    rules = "{voting: {algorithm: weighted, threshold: 0.6, weights: {a: 1}, quorum: {type: count, value: 1}}, "
    rules += "threshold: {value: 1}, commitment: {authority: designated_role, designated_roles: [a]}}"
    hints = "policyHints: {type: weighted, threshold: 0.6, designatedRoles: [a]}"
    for _ in range(250):
        mode = rng.choice(list(MODES))
        scenario = with_launch(f"policyVersion: mine\n{hints}\nkickoffTemplate: [{OPENINGS[mode]}]")
        files = {
            FILE: yaml.load(scenario.replace(DECISION, mode), yaml.CSafeLoader),
            "p/policies/mine.yaml": yaml.load(policy_file("mine", rules, "*"), yaml.CSafeLoader),
            f"{FOLDER}/fixtures/a.json": {"amount": 1},
        }
        for parent, key in rng.sample([slot for file in files.values() for slot in slots(file)], 3):
            parent[key] = rng.choice(odd)
        for name, content in files.items():
            packs.write(name, json.dumps(content))
        catalog = packs.loader.load(afresh=True)
        assert REF in catalog.snapshot.scenarios or any(each.severity == "error" for each in catalog.problems)


@pytest.mark.parametrize(
    ("lines", "severity", "at", "advice"),
    [
        ("contextTemplate: {x: '{{ inputs.amuont }}'}", "error", "'{{", "did you mean 'amount'"),
        ("actions: {positive: 'pay {{ inputs.amount }}'}", "error", "'pay", "not filled in"),
        ("policy: mine", "warning", "policy", "did you mean 'policyVersion'"),
        ("commitments: [{id: c, title: C, requiredRoles: [juge]}]", "warning", "juge", "did you mean 'judge'"),
    ],
)
def test_slips_that_would_only_show_in_a_run(packs, lines, severity, at, advice):
    launch(packs, lines)
    assert advice in only(packs, severity, at)


def test_a_misspelt_required_input(packs):
    packs.edit("      type: object\n", "      type: object\n      required: [amuont]\n")
    assert "did you mean 'amount'" in only(packs, "error", "amuont")


def test_a_decision_with_nobody_to_judge_it(packs):
    packs.edit("agentRef: judge", "agentRef: chair")
    assert "judge" in only(packs, "warning", "chair")


@pytest.mark.parametrize(
    ("path", "meant"), [("p/policie/a.yaml", "policies"), (f"{FOLDER}/template/a.yaml", "templates")]
)
def test_a_misspelt_folder(packs, path, meant):
    packs.write(path, "a: 1")
    [warning] = packs.warnings
    assert f"did you mean '{meant}'" in warning


def test_a_quorum_that_only_the_coordinator_could_make_up(packs):
    govern(packs, "{threshold: {type: n_of_m, value: 2}}", QUORUM)
    assert "2 approvals, and 1 can judge" in only(packs, "error", "mine")
