"""A scenario's own files, checked and with each template merged, before its agents and policy are looked up."""

from typing import NamedTuple

from msgspec import to_builtins
from msgspec.structs import replace

from moot_catalog.checks import DeclaredInputs, check_defaults, check_participants, check_placeholders, check_schema
from moot_catalog.decoding import decode, salvage
from moot_catalog.documents import DATA_SUFFIXES, YAML_SUFFIXES, Documents
from moot_catalog.formats import DEFAULT_RUNTIME, ScenarioFile, TemplateFile
from moot_catalog.kickoffs import Cast, cast_of, check_kickoffs
from moot_catalog.modes import check_mode
from moot_catalog.naming import check_folder_names, check_matches_folder, rivals
from moot_catalog.nodes import Node, Report
from moot_catalog.side_files import check_fixtures, data_files
from moot_catalog.tree import Location
from moot_shared.contracts.scenario import Execution, LaunchSpec, RuntimeChoice
from moot_shared.contracts.snapshot import NO_TEMPLATE, Scenario, ScenarioRef, Variant


class VariantDraft(NamedTuple):
    """Holds the names to look up even where the variant is broken, so that one pass reports them too."""

    slug: str
    variant: Variant | None  # as yet without agents, policy and derived hints
    agent_refs: list[Node]
    policy: Node
    mode: str
    cast: Cast
    hints: Node
    report: Report


class Draft(NamedTuple):
    scenario: Scenario | None  # as yet without variants
    base: VariantDraft
    templates: list[VariantDraft]  # those whose slug is their own come last
    fixtures: Report
    data: list[Location]  # none where a broken file may be hiding what it includes
    included: frozenset[Location]


def read_draft(documents: Documents, folder: Location, ref: ScenarioRef) -> Draft | None:
    """None where the folder holds no scenario file."""
    report = Report()
    root = documents.load_named(folder, "scenario", report)
    if root is None:
        return None
    file = decode(root, ScenarioFile, report)
    for field, actual in ref._asdict().items():
        check_matches_folder(root.get("metadata", field), f"metadata.{field}", actual, report)
    spec = root.get("spec")
    inputs = check_schema(spec.get("inputs", "schema"), report)
    _check_launch(spec, file.spec.launch if file else None, file.spec.execution if file else None, inputs, report)
    template_files = documents.files(folder / "templates", YAML_SUFFIXES, report)

    scenario = variant = None
    if file and inputs and not report.errors:
        variant = Variant(inputs.schema.defaults, file.spec.runtime, file.spec.launch, file.spec.execution, {})
        scenario = Scenario(
            name=file.metadata.name,
            summary=file.metadata.summary,
            tags=file.metadata.tags,
            input_schema=file.spec.inputs.schema,
            expected_decision_kinds=file.spec.outputs.expected_decision_kinds,
            variants={},
        )
    templates = {at: _read_template(documents, at, ref, spec, variant, inputs) for at in template_files}
    losers = rivals("template", [(draft.slug, at, slug) for at, (draft, slug) in templates.items()])
    drafts = []
    for at, (draft, _) in sorted(templates.items(), key=lambda item: item[0] not in losers):
        draft.report.extend(losers.get(at, ()))
        drafts.append(draft)
    entries = documents.entries(folder, report)
    check_folder_names(folder, entries, ("templates", "fixtures"), report)
    included = documents.included_from([*(folder / name for name in entries), *template_files])
    fixtures = check_fixtures(documents, folder / "fixtures", included, inputs) if "fixtures" in entries else Report()
    data = []
    if "data" in entries and not any(each.errors for each in (report, *(draft.report for draft in drafts))):
        data = data_files(documents, folder / "data")
        included |= documents.included_from(documents.files(folder / "fixtures", DATA_SUFFIXES, Report()))
    return Draft(scenario, _draft(NO_TEMPLATE, variant, spec, report), drafts, fixtures, data, included)


def _read_template(
    documents: Documents,
    file: Location,
    ref: ScenarioRef,
    spec: Node,
    base: Variant | None,
    inputs: DeclaredInputs | None,
) -> tuple[VariantDraft, Node]:
    report = Report()
    root = documents.load(file, report)
    template = decode(root, TemplateFile, report)
    slug = root.get("metadata", "slug")
    check_matches_folder(root.get("metadata", "scenarioVersion"), "metadata.scenarioVersion", str(ref), report)
    defaults = check_defaults(root.get("spec", "defaults"), inputs, report)

    variant = base
    overrides = root.get("spec", "overrides")
    sections = {name: overrides.get(name) for name in ("runtime", "launch", "execution") if overrides.get(name).fields}
    if sections and spec.get("launch").fields:
        spec = _with_runtime(spec).overlaid(overrides.holding(sections))
        runtime = decode(spec.get("runtime"), RuntimeChoice, report, "spec.runtime")
        launch = decode(spec.get("launch"), LaunchSpec, report, "spec.launch")
        execution = Execution()
        if spec.get("execution").value is not None:
            execution = decode(spec.get("execution"), Execution, report, "spec.execution") or execution
        _check_launch(spec, launch, execution, inputs, report)
        variant = Variant({}, runtime, launch, execution, {}) if base and runtime and launch else None
    variant = replace(variant, defaults=defaults) if variant and template and not report.errors else None
    return _draft(documents.names.of(file, slug, "slug")[0], variant, spec, report), slug


def _check_launch(
    spec: Node, launch: LaunchSpec | None, execution: Execution | None, inputs: DeclaredInputs | None, report: Report
) -> None:
    check_participants(spec.get("launch"), report)
    check_mode(spec.get("launch"), report)
    check_kickoffs(spec.get("launch"), inputs.schema.defaults if inputs else {}, report)
    launch = launch or salvage(spec.get("launch"), LaunchSpec)
    check_placeholders(spec, launch, execution or salvage(spec.get("execution"), Execution), inputs, report)


def _with_runtime(spec: Node) -> Node:
    """Spells out the default runtime, so that a template can override a part of it."""
    if spec.get("runtime").value is not None:
        return spec
    fields = {key: replace(spec.holding(text), text=text) for key, text in to_builtins(DEFAULT_RUNTIME).items()}
    return spec.overlaid(spec.holding({"runtime": spec.holding(fields)}))


def _draft(slug: str, variant: Variant | None, spec: Node, report: Report) -> VariantDraft:
    launch = spec.get("launch")
    refs = [ref for participant in launch.get("participants").items if (ref := participant.get("agentRef")).string]
    policy, mode = launch.get("policyVersion"), launch.get("modeName").string
    return VariantDraft(slug, variant, refs, policy, mode, cast_of(launch), launch.get("policyHints"), report)
