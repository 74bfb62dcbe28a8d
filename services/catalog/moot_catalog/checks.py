"""Mistakes in a scenario that its shape does not show. Each check goes as far as a broken file lets it."""

import functools
import itertools
import re
from typing import NamedTuple

import msgspec

from moot_catalog.decoding import plain
from moot_catalog.nodes import BROKEN, Node, Report, quoted
from moot_shared.contracts.scenario import Execution, LaunchSpec
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import did_you_mean, slip_for
from moot_shared.input_schema import InputSchema, SchemaFault, examine
from moot_shared.placeholders import Found, find_placeholders, templated_parts

_DECLARE_MORE_INPUTS = {"$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "dependencies"}
_CONDITIONS = {"then", "else", "dependencies", "dependentSchemas"}
_PLACEHOLDER = re.compile(r"\{\{\s*inputs\b")
_PROVENANCE = ("source", "sourceRef", "scenarioRef", "templateId")


class DeclaredInputs(NamedTuple):
    schema: InputSchema
    names: JsonObject | None  # the schema's `properties`; None where those may not be all the inputs
    required: list[str]
    closed: bool


def check_schema(node: Node, report: Report) -> DeclaredInputs | None:
    if not isinstance(node.value, dict) or (report.errors and any(part.value is BROKEN for part in node.walk())):
        return None
    inputs, faults, slips = _examine(msgspec.json.encode(plain(node, report)))
    for found, complain in ((faults, report.error), (slips, report.warn)):
        for fault in found:
            complain(node.get(*fault.where), f"input schema: {fault.message}")
    for required in node.get("required").items:
        if inputs and inputs.names and required.string not in inputs.names and not faults:
            _undeclared(required.string, required, inputs._replace(closed=False), report, needed=True)
    return inputs


@functools.lru_cache(maxsize=256)
def _examine(encoded: bytes) -> tuple[DeclaredInputs | None, list[SchemaFault], list[SchemaFault]]:
    """Versions of a scenario tend to share a schema. Further checks go by the sound part of a faulty one."""
    written, schema, faults = examine(msgspec.json.decode(encoded))
    if schema is None:
        return None, faults, []
    listed = "properties" in written and _DECLARE_MORE_INPUTS.isdisjoint(written)
    names = written["properties"] if listed else None
    inputs = DeclaredInputs(schema, names, written.get("required", []), written.get("additionalProperties") is False)
    return inputs, faults, schema.warnings


def check_defaults(node: Node, inputs: DeclaredInputs | None, report: Report) -> JsonObject:
    """Gives the schema's defaults overlaid with those of a template, which are in `node`."""
    if inputs is None:
        return {}
    given = {name: plain(value, report) for name, value in node.fields.items() if value.value is not BROKEN}
    defaults = inputs.schema.defaults | inputs.schema.normalize(given)
    for error in inputs.schema.errors(defaults):
        steps = steps_of(error)
        # A rule that depends on other inputs may yet be met by the caller's.
        if steps and steps[0] in given and _CONDITIONS.isdisjoint(error["schemaPath"].split("/")):
            report.error(node.get(*steps), f"the default of {quoted('.'.join(steps))} {error['message']}")
    check_declared(node, inputs, report)
    return defaults


def check_declared(given: Node, inputs: DeclaredInputs, report: Report) -> None:
    for name, at in (given.keys or {}).items():
        if inputs.names is not None and name not in inputs.names:
            _undeclared(name, at, inputs, report)


def steps_of(error: JsonObject) -> list[str]:
    """The keys and indexes that lead to the input that an error is about."""
    return [step.replace("~1", "/").replace("~0", "~") for step in error["instancePath"].split("/")[1:]]


def check_participants(launch: Node, report: Report) -> None:
    ids: dict[str, Node] = {}
    for participant in launch.get("participants").items:
        at = participant.get("id")
        if at.string and at.string in ids:
            report.error(at, f"two participants have the id {quoted(at.string)}; give each its own")
        ids[at.string] = at
    if not ids or "" in ids:
        return
    roles = {participant.get("role").string for participant in launch.get("participants").items}
    for at in (role for each in launch.get("commitments").items for role in each.get("requiredRoles").items):
        if at.string and at.string not in roles and not _PLACEHOLDER.search(at.string):
            report.warn(at, f"no participant has the role {quoted(at.string)}{did_you_mean(at.string, roles)}")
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
    for part in ("actions", "participants"):
        for at in spec.get("launch", part).walk():
            if _PLACEHOLDER.search(at.string):
                report.flag(at, f"placeholders are not filled in under {part}; agents get inputs as ctx.inputs")
    for key, at in (spec.get("launch", "metadataTemplate").keys or {}).items():
        if key in _PROVENANCE:
            report.warn(at, f"metadataTemplate.{key} is ignored, since Moot sets it; use another key")


def _check_input(found: Found, spec: Node, inputs: DeclaredInputs, report: Report) -> None:
    name = str(found.path[0])
    if inputs.names and name in inputs.names:
        _check_below(found, inputs.names[name], spec.get(*found.where), report)
    if inputs.names is None or name in inputs.required or name in inputs.schema.defaults:
        return
    if name not in inputs.names:
        _undeclared(name, spec.get(*found.where), inputs, report, needed=not found.has_fallback)
    elif not found.has_fallback:
        advice = f"require it, give it a default, or write {{{{ inputs.{name} ?? null }}}}"
        report.warn(spec.get(*found.where), f"a launch without the optional input {quoted(name)} fails; {advice}")


def _check_below(found: Found, schema: object, at: Node, report: Report) -> None:
    """Follows the placeholder's path for as long as the schema plainly says what is there."""
    for parent, step in itertools.pairwise(map(str, found.path)):
        if not isinstance(schema, dict) or not _DECLARE_MORE_INPUTS.isdisjoint(schema):
            return
        unfilled = f"no input can fill {quoted(found.text)}"
        if schema.get("type") in ("string", "number", "integer", "boolean"):
            report.flag(at, f"{unfilled}: {quoted(parent)} is of type {schema['type']}; end the placeholder there")
        elif schema.get("type") == "array" and not (step.isdecimal() or step == "length"):
            report.flag(at, f"{unfilled}: {quoted(parent)} is a list; give an index first, as in {parent}[0]")
        elif schema.get("type") == "array":
            schema = schema.get("items") if step != "length" else None
            continue
        elif step in (known := schema.get("properties", {})):
            schema = known[step]
            continue
        elif schema.get("additionalProperties") is False:
            report.flag(at, f"{unfilled}: {quoted(parent)} has no property {quoted(step)}{did_you_mean(step, known)}")
        elif known:
            report.warn(at, f"the input {quoted(parent)} has no property {quoted(step)}{did_you_mean(step, known)}")
        return


def _undeclared(name: str, at: Node, inputs: DeclaredInputs, report: Report, *, needed: bool = False) -> None:
    """An open schema lets a caller supply any input, but none will supply a misspelt one."""
    misspelt = needed and slip_for(name, inputs.names or ())
    complain = report.error if inputs.closed else report.flag if misspelt else report.warn
    complain(at, f"the input schema has no property {quoted(name)}{did_you_mean(name, inputs.names or ())}")
