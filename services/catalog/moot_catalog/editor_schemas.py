"""JSON Schemas of the pack files, made from the types that load them."""

from typing import Any

import msgspec

from moot_catalog.decoding import AUTHORS_OWN
from moot_catalog.formats import AgentFile, PackFile, PolicyFile, ScenarioFile, TemplateFile
from moot_catalog.modes import ANY_MODE, MODES, rule_shapes
from moot_catalog.rule_checks import ANNOTATIONS, VENDOR_KEY
from moot_shared.contracts.scenario import Execution, LaunchSpec, RuntimeChoice
from moot_shared.contracts.wire import JsonObject

_FILES = {"pack": PackFile, "scenario": ScenarioFile, "template": TemplateFile, "agent": AgentFile}
_OVERRIDDEN = {"runtime": RuntimeChoice, "launch": LaunchSpec, "execution": Execution}
# An editor sees `!include PATH` as the path.
_INCLUDE = {"type": "string", "pattern": r"\.(ya?ml|json)$", "description": "!include PATH"}


def editor_schemas() -> dict[str, JsonObject]:
    schemas = {}
    for name, kind in (_FILES | {"policy": PolicyFile}).items():
        overridden = _OVERRIDDEN if kind is TemplateFile else {}
        _, definitions = msgspec.json.schema_components(
            [kind, *overridden.values()], ref_template="#/definitions/{name}"
        )
        if overridden:
            _allow_overrides(definitions)
        for definition in definitions.values():
            _as_authored(definition, AUTHORS_OWN, lenient=True)
        if launch := definitions.get("LaunchSpec"):
            launch["properties"]["modeName"]["examples"] = list(MODES)
        root = definitions.pop(kind.__name__)
        if kind is PolicyFile:
            _add_rules(root, definitions)
        about = {"$schema": "http://json-schema.org/draft-07/schema#", **root, "title": f"Moot {name} file"}
        schemas[name] = about | {"definitions": definitions | {"Include": _INCLUDE}}
    return schemas


def _allow_overrides(definitions: JsonObject) -> None:
    """Mappings merge, so an override may leave out any key of theirs. The items of a list replace, and may not."""
    for section, kind in _OVERRIDDEN.items():
        definitions["Overrides"]["properties"][section] = _ref(kind.__name__)
        definitions[kind.__name__]["required"] = []


def _add_rules(root: JsonObject, definitions: JsonObject) -> None:
    shapes = {name: mode.rules for name, mode in MODES.items() if mode.rules}
    _, rules = msgspec.json.schema_components(rule_shapes(ANY_MODE), ref_template="#/definitions/{name}")
    for definition in rules.values():
        _as_authored(definition, ANNOTATIONS, lenient=False)
    for shape in shapes.values():
        rules[shape.__name__]["patternProperties"][f"^{VENDOR_KEY.pattern}$"] = {"type": "object"}
    definitions |= rules
    root["properties"]["mode"]["examples"] = [*MODES, ANY_MODE]
    root["allOf"] = [
        {
            "if": {"properties": {"mode": {"const": name}}, "required": ["mode"]},
            "then": {"properties": {"rules": {"anyOf": [_ref(shape.__name__), _ref("Include")]}}},
        }
        for name, shape in shapes.items()
    ]


def _as_authored(struct: JsonObject, free_prefixes: tuple[str, ...], lenient: bool) -> None:
    """Closes a struct's schema, and lets in what the loader does: includes and, if lenient, null and unquoted text."""
    for key, schema in struct["properties"].items():
        schema.pop("default", None)  # an editor would insert it, and some stand only for "left out"
        struct["properties"][key] = _loosened(schema, lenient, optional=lenient and key not in struct["required"])
    prefixes = "|".join(prefix if prefix[0].isalpha() else f"[{prefix}]" for prefix in free_prefixes)
    struct |= {"patternProperties": {f"^({prefixes})": {}}, "additionalProperties": False}


def _loosened(schema: JsonObject, lenient: bool, optional: bool = False) -> JsonObject:
    options: list[Any] = [option for option in schema.get("anyOf", [schema]) if option != {"type": "null"}]
    for option in options:
        if lenient and option.get("type") == "string":
            option["type"] = ["string", "number", "boolean"]
        for inner in {"items", "additionalProperties"} & option.keys():
            option[inner] = _loosened(option[inner], lenient)
    if not any("string" in option.get("type", ()) for option in options):
        options.append(_ref("Include"))
    options += [{"type": "null"}] * optional
    return options[0] if len(options) == 1 else {"anyOf": options}


def _ref(name: str) -> JsonObject:
    return {"$ref": f"#/definitions/{name}"}
