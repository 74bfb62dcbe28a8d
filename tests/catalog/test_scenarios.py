import shutil

import pytest

from moot_catalog.loader import Loader
from moot_catalog.publication import Publication, scenario_summaries
from moot_catalog.roots import built_in_packs
from moot_shared.errors import Code, MootError
from tests.catalog.packs import APPENDED_LINE, FILE, FOLDER, REF, SCENARIO, pack_file, template_file, with_launch

AMOUNT = "amount: {type: number, default: 5}"


def test_the_built_in_packs_have_no_problems():
    catalog = Loader(built_in_packs()).load()
    assert catalog.problems == []
    assert "fraud/high-value-new-device@1.0.0" in catalog.snapshot.scenarios


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("- a list", "the file must be a mapping, not a list"),
        (SCENARIO.replace("name: Sample", "summary: x"), "metadata.name is required"),
        (SCENARIO.replace("name: Sample", "name:"), "metadata.name is required"),
        (SCENARIO.replace("name: Sample", "name: ''"), "metadata.name must not be empty"),
        (SCENARIO.replace("dev/v1", "dev/v2"), "apiVersion must be 'scenarios.macp.dev/v1'"),
        (SCENARIO.partition("spec:")[0], "spec is required"),
        (SCENARIO.replace("    modeName: macp.mode.decision.v1\n", ""), "spec.launch.modeName is required"),
        (SCENARIO.replace("    ttlMs: 1000\n", ""), "spec.launch.ttlMs is required"),
        (SCENARIO.partition("    participants")[0], "spec.launch.participants is required"),
        (SCENARIO.partition("    participants")[0] + "    participants: []", "participants must not be empty"),
        (SCENARIO + "  execution: {tags: demo}", "spec.execution.tags must be a list, not 'demo'"),
        (SCENARIO.replace("id: b", "id: a"), "two participants have the id 'a'"),
        (with_launch("initiatorParticipantId: z"), "'z' is not the id of a participant"),
        (with_launch("kickoffTemplate: [{from: z}]"), "'z' is not the id of a participant"),
        (with_launch("agentExecution: determinstic"), "did you mean 'deterministic'?"),
        (with_launch("extensions: {a: {b: 1}}"), "spec.launch.extensions.a must be text"),
        (with_launch("contextId: '{{ input.amount }}'"), "a placeholder starts with 'inputs'"),
        (with_launch("contextId: Dear {{ name }}"), "for literal braces write"),
        (with_launch("contextId: '{{ inputs.amount | upper }}'"), "there are no filters"),
        (with_launch("contextTemplate: {'{{ inputs.amount }}': 1}"), "a key cannot hold a placeholder"),
        (SCENARIO.replace("type: number", "type: int"), ':10:24: input schema: "int" is not a type'),
        (SCENARIO.replace("default: 5", "required: true"), "required is a list of names"),
        (SCENARIO.replace("default: 5", "$ref: '#/$defs/gone'"), "leads nowhere"),
        (SCENARIO.replace("default: 5", "$ref: other.json"), "never fetched"),
        (SCENARIO.replace("default: 5", "default: 5, minimum: 6"), ":10:41: input schema: the default of 'amount'"),
        (SCENARIO.replace("default: 5", "maximum: 1_000"), ":10:41: input schema: "),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_broken_version_is_dropped_alone(packs, content, cause):
    packs.write("p/scenarios/s/0.9.0/scenario.yaml", SCENARIO)
    packs.write(FILE, content)
    error = packs.refusal()
    assert error.startswith(f"{FILE}:")
    assert cause in error
    assert list(packs.snapshot.scenarios) == ["p/s@0.9.0"]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (with_launch("contextTemplte: {}"), f":{APPENDED_LINE}:5: unknown key 'spec.launch.contextTemplte' is ignored"),
        (with_launch("contextTemplte: {}"), "did you mean 'contextTemplate'?"),
        (SCENARIO.replace("default: 5", "minimun: 1"), "did you mean 'minimum'?"),
        (with_launch("contextId: '{{ inputs.amounted }}'"), "no property 'amounted'; did you mean 'amount'?"),
        (with_launch("contextId: '{{ inputs.amount }}'").replace(", default: 5", ""), "{{ inputs.amount ?? null }}"),
        (with_launch("metadataTemplate: {source: me}"), "metadataTemplate.source is ignored"),
        (with_launch("kickoffTemplate: [{to: [z]}]"), "'z' is not the id of a participant"),
        (SCENARIO.replace("name: Sample", "name: Sample\n  version: 2.0.0"), "its folder makes it '1.0.0'"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_likely_slip_is_a_warning(packs, content, advice):
    packs.write(FILE, content)
    [warning] = packs.warnings
    assert advice in warning
    assert list(packs.snapshot.scenarios) == [REF]


def test_a_placeholder_that_no_input_can_fill_is_an_error(packs):
    closed = "type: object\n      additionalProperties: false"
    packs.write(FILE, with_launch("contextId: '{{ inputs.other }}'").replace("type: object", closed))
    assert "the input schema has no property 'other'" in packs.refusal()


def test_one_pass_finds_every_problem(packs):
    broken = with_launch("policyVersion: nope\ncontextId: '{{ x }}'\ninitiatorParticipantId: z")
    for old, new in [("1000", "5m"), ("number", "int"), ("agentRef: judge", "agentRef: jugde"), ("Sample", ".nan")]:
        broken = broken.replace(old, new)
    packs.write(FILE, broken)
    packs.template("t", "overrides: {launch: {maxSuspendMs: -1}}")
    places = [error.partition(": ")[0].removeprefix(f"{FOLDER}/") for error in packs.errors]
    in_scenario = ["4:9", "10:24", "15:12", "17:40", "19:20", "20:16", "21:29"]
    assert places == [*(f"scenario.yaml:{place}" for place in in_scenario), "templates/t.yaml:6:38"]


def test_schemas_keep_yaml_1_2_values_and_annotations(packs):
    packs.edit(AMOUNT, "land: {enum: [SE, NO], default: NO, x-ui: flag}\n        n: {maximum: 1e6, format: currency}")
    assert packs.variant().defaults == {"land": "NO"}
    assert packs.loader.load().problems == []


def test_a_template_merges_mappings_and_replaces_the_rest(packs):
    launch = "contextId: c\ncontextTemplate: {keep: 1, inner: {a: 1, b: 1}, list: [1, 2]}"
    packs.write(FILE, with_launch(launch) + "  execution: {tags: [x], idempotencyKey: k}")
    changes = "{modeVersion: 1.10, contextId: null, contextTemplate: {inner: {b: 2}, list: [3]}}"
    overrides = f"{{launch: {changes}, runtime: {{version: v2}}, execution: {{tags: [y]}}}}"
    packs.template("t", f"{{defaults: {{amount: 7}}, overrides: {overrides}}}")
    variant = packs.variant("t")
    assert variant.defaults == {"amount": 7}
    assert variant.launch.context_template == {"keep": 1, "inner": {"a": 1, "b": 2}, "list": [3]}
    assert (variant.launch.mode_version, variant.launch.context_id) == ("1.10", None)
    assert (variant.runtime.kind, variant.runtime.version) == ("rust", "v2")
    assert (variant.execution.tags, variant.execution.idempotency_key) == (["y"], "k")
    assert packs.variant().launch.context_template["inner"] == {"a": 1, "b": 1}


def test_a_template_with_an_empty_spec_changes_nothing(packs):
    packs.template("t")
    assert packs.variant("t") == packs.variant()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (template_file("t").replace("ScenarioTemplate", "Template"), "2:7: kind must be 'ScenarioTemplate'"),
        (template_file("t", "overrides: {launch: {ttlMs: null}}"), "6:31: spec.launch.ttlMs is required"),
        (template_file("t", "defaults: {amount: many}"), "6:22: the default of 'amount' must be number"),
        (template_file("t", "overrides: {launch: {initiatorParticipantId: z}}"), "not the id of a participant"),
        (template_file("t", "defaults: {"), "not valid YAML"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_broken_template_is_refused_alone(packs, content, cause):
    packs.write(f"{FOLDER}/templates/other-name.yaml", content)
    with pytest.raises(MootError) as refusal:
        packs.variant("t")
    assert refusal.value.code is Code.INVALID_PACK_DATA
    assert [refusal.value.message] == packs.errors
    assert refusal.value.message.startswith(f"{FOLDER}/templates/other-name.yaml:")
    assert cause in refusal.value.message
    assert packs.variant().stale is None


@pytest.mark.parametrize("copy", ["a.yaml", "z.yaml"])
def test_of_two_templates_with_one_slug_the_one_so_named_stands(packs, copy):
    packs.template("t", "defaults: {amount: 1}")
    packs.write(f"{FOLDER}/templates/{copy}", template_file("t", "defaults: {amount: 2}"))
    [error] = packs.errors
    assert copy in error and "templates/t.yaml" in error
    assert packs.variant("t").defaults == {"amount": 1}


def test_two_templates_with_an_equal_claim_are_both_refused(packs):
    for name in ("t.yaml", "t.yml"):
        packs.write(f"{FOLDER}/templates/{name}", template_file("t"))
    with pytest.raises(MootError, match="are both the template 't'"):
        packs.variant("t")


def test_dotfiles_are_skipped(packs):
    packs.write(f"{FOLDER}/templates/._default.yaml", b"\x00\x05\x16\x07\xff")
    (packs.root / FOLDER / "templates/.#default.yaml").symlink_to("me@host.123")
    assert packs.loader.load().problems == []


def test_yml_is_accepted(packs):
    for name in ("p/pack.yaml", FILE):
        (packs.root / name).rename((packs.root / name).with_suffix(".yml"))
    assert list(packs.snapshot.scenarios) == [REF]


@pytest.mark.parametrize("name", ["p/pack.yaml", FILE])
def test_yaml_beside_yml_is_an_error(packs, name):
    shutil.copy(packs.root / name, (packs.root / name).with_suffix(".yml"))
    assert "keep one of the two" in packs.refusal()


def test_versions_are_in_semver_order_and_default_is_the_first_template(packs):
    for version in ("1.9.0", "1.10.0", "9.0.0", "10.0.0", "10.0.0-rc1", "99.0.0.bak"):
        packs.write(f"p/scenarios/s/{version}/scenario.yaml", SCENARIO.replace("Sample", version))
    for slug in ("a", "default", "z"):
        packs.write(f"p/scenarios/s/10.0.0/templates/{slug}.yaml", template_file(slug))
    [summary] = scenario_summaries(packs.snapshot)
    assert summary.versions == ["10.0.0", "10.0.0-rc1", "9.0.0", "1.10.0", "1.9.0", "1.0.0", "99.0.0.bak"]
    assert (summary.name, summary.templates) == ("10.0.0", ["default", "a", "z"])
    [warning] = packs.warnings
    assert warning.startswith("p/scenarios/s/99.0.0.bak:1:1: the name is no SemVer version")


def test_the_slug_names_the_pack_and_is_text(packs):
    packs.write("p/pack.yaml", pack_file("2024"))
    assert list(packs.snapshot.scenarios) == ["2024/s@1.0.0"]
    [warning] = packs.warnings
    assert "its folder has another name" in warning


@pytest.mark.parametrize("copy", ["a copy", "p copy"])
def test_a_copied_pack_does_not_replace_the_original(packs, copy):
    shutil.copytree(packs.root / "p", packs.root / copy)
    packs.write(f"{copy}/scenarios/s/1.0.0/scenario.yaml", SCENARIO.replace("Sample", "Copy"))
    assert packs.errors == [f"{copy}/pack.yaml:4:9: {copy} and p are both the pack 'p'; rename one"]
    assert packs.snapshot.scenarios[REF].name == "Sample"


@pytest.mark.parametrize("content", ["slug: [", pack_file("q").replace("dev/v1", "dev/v2"), pack_file("q/r"), ""])
def test_a_broken_pack_leaves_the_others_alone(packs, content):
    packs.write("q/pack.yaml", content)
    packs.write("q/scenarios/s/1.0.0/scenario.yaml", SCENARIO)
    assert packs.errors[0].startswith("q/pack.yaml:")
    assert (list(packs.snapshot.packs), list(packs.snapshot.scenarios)) == (["p"], [REF])


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("q/scenarios/s/1.0.0/scenario.yaml", "q:1:1: the folder has no pack.yaml"),
        ("p/scenarios/t/scenario.yaml", "move it into a folder such as 1.0.0"),
        ("p/scenarios/t/1.0.0/scenario.yaml.txt", "the folder has no scenario.yaml"),
    ],
)
def test_a_misplaced_scenario_is_not_left_out_in_silence(packs, name, advice):
    packs.write(name, SCENARIO)
    [warning] = packs.warnings
    assert advice in warning


@pytest.mark.parametrize("version", ["1@", "caf\udce9"], ids=["at-sign", "latin-1"])
def test_a_folder_name_that_cannot_be_published_is_reported_alone(packs, version):
    packs.write(f"p/scenarios/s/{version}/scenario.yaml", SCENARIO)
    published = Publication(packs.loader.load())
    assert list(published.catalog.snapshot.scenarios) == [REF]
    assert len(published.catalog.problems) == 1


def test_a_packs_folder_that_vanishes_is_reported(packs):
    assert packs.snapshot.packs
    shutil.rmtree(packs.root)
    [warning] = packs.warnings
    assert "holds no packs" in warning
