"""Mistakes in a scenario that its shape does not show. Each check goes as far as a broken file lets it."""

from typing import NamedTuple

from moot_catalog.decoding import plain
from moot_catalog.nodes import BROKEN, Node, Report, quoted
from moot_shared.contracts.scenario import Execution, LaunchSpec
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import did_you_mean
from moot_shared.input_schema import InputSchema, SchemaFault
from moot_shared.placeholders import Found, find_placeholders, templated_parts

_DECLARE_MORE_INPUTS = {"$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "dependencies"}
_CONDITIONS = {"then", "else", "dependencies", "dependentSchemas"}
_PROVENANCE = ("source", "sourceRef", "scenarioRef", "templateId")


class DeclaredInputs(NamedTuple):
    schema: InputSchema
    names: list[str] | None  # None where the schema's `properties` may not be all of them
    required: list[str]
    closed: bool


def check_schema(node: Node, report: Report) -> DeclaredInputs | None:
    if not isinstance(node.value, dict) or (report.errors and any(part.value is BROKEN for part in node.walk())):
        return None
    written = plain(node, report)
    try:
        schema = InputSchema(written)
    except SchemaFault as fault:
        report.error(node.get(*fault.where), f"input schema: {fault.message}")
        return None
    for slip in schema.warnings:
        report.warn(node.get(*slip.where), f"input schema: {slip.message}")
    listed = "properties" in written and _DECLARE_MORE_INPUTS.isdisjoint(written)
    names = list(written["properties"]) if listed else None
    return DeclaredInputs(schema, names, written.get("required", []), written.get("additionalProperties") is False)


def check_defaults(node: Node, inputs: DeclaredInputs | None, report: Report) -> JsonObject:
    """Gives the schema's defaults overlaid with those of a template, which are in `node`."""
    if inputs is None:
        return {}
    given = {name: plain(value, report) for name, value in node.fields.items() if value.value is not BROKEN}
    defaults = inputs.schema.defaults | inputs.schema.normalize(given)
    for error in inputs.schema.errors(defaults):
        steps = [step.replace("~1", "/").replace("~0", "~") for step in error["instancePath"].split("/")[1:]]
        # A rule that depends on other inputs may yet be met by the caller's.
        if steps and steps[0] in given and _CONDITIONS.isdisjoint(error["schemaPath"].split("/")):
            report.error(node.get(*steps), f"the default of {quoted('.'.join(steps))} {error['message']}")
    for name, at in (node.keys or {}).items():
        if inputs.names is not None and name not in inputs.names:
            _undeclared(name, at, inputs, report)
    return defaults


def check_participants(launch: Node, report: Report) -> None:
    ids: dict[str, Node] = {}
    for participant in launch.get("participants").items:
        at = participant.get("id")
        if at.string and at.string in ids:
            report.error(at, f"two participants have the id {quoted(at.string)}; give each its own")
        ids[at.string] = at
    if not ids or "" in ids:
        return
    kickoffs = launch.get("kickoffTemplate").items
    senders = [launch.get("initiatorParticipantId"), *(kickoff.get("from") for kickoff in kickoffs)]
    recipients = [recipient for kickoff in kickoffs for recipient in kickoff.get("to").items]
    for nodes, complain in ((senders, report.error), (recipients, report.warn)):
        for at in nodes:
            if at.string and at.string not in ids:
                complain(at, f"{quoted(at.string)} is not the id of a participant{did_you_mean(at.string, ids)}")


def check_placeholders(
    spec: Node, launch: LaunchSpec, execution: Execution, inputs: DeclaredInputs | None, report: Report
) -> None:
    for where, part in templated_parts(launch, execution):
        for found in find_placeholders(part, where):
            if found.error:
                report.error(spec.get(*found.where), f"{quoted(found.text)} is no placeholder: {found.error}")
            elif inputs and found.path:
                _check_input(found, spec, inputs, report)
    for key, at in (spec.get("launch", "metadataTemplate").keys or {}).items():
        if key in _PROVENANCE:
            report.warn(at, f"metadataTemplate.{key} is ignored, since Moot sets it; use another key")


def _check_input(found: Found, spec: Node, inputs: DeclaredInputs, report: Report) -> None:
    name = str(found.path[0])
    if inputs.names is None or name in inputs.required or name in inputs.schema.defaults:
        return
    if name not in inputs.names:
        _undeclared(name, spec.get(*found.where), inputs, report)
    elif not found.has_fallback:
        advice = f"require it, give it a default, or write {{{{ inputs.{name} ?? null }}}}"
        report.warn(spec.get(*found.where), f"a launch without the optional input {quoted(name)} fails; {advice}")


def _undeclared(name: str, at: Node, inputs: DeclaredInputs, report: Report) -> None:
    complain = report.error if inputs.closed else report.warn
    complain(at, f"the input schema has no property {quoted(name)}{did_you_mean(name, inputs.names or ())}")
