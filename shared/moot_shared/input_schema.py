"""A scenario's input schema: its defaults, and what is wrong with a set of inputs."""

import functools
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any, NoReturn, cast

import jsonschema_rs as rs
import msgspec

from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import closest

MAX_ERRORS = 100
# The validator builds every error before it yields one, at several kilobytes each.
MAX_EXPLAINED_VALUES = 2000

Path = tuple[str | int, ...]

# Drafts 6 and 7 are read as 2019-09, which is how the playground's Ajv behaves: keywords beside a $ref count,
# and so do the uuid and duration formats.
_DRAFTS: dict[str, tuple[type[rs.Validator], int]] = {
    "json-schema.org/draft-04/schema": (rs.Draft4Validator, rs.Draft4),
    "json-schema.org/draft-06/schema": (rs.Draft201909Validator, rs.Draft201909),
    "json-schema.org/draft-07/schema": (rs.Draft201909Validator, rs.Draft201909),
    "json-schema.org/draft/2019-09/schema": (rs.Draft201909Validator, rs.Draft201909),
    "json-schema.org/draft/2020-12/schema": (rs.Draft202012Validator, rs.Draft202012),
    "json-schema.org/schema": (rs.Draft201909Validator, rs.Draft201909),
}
_BASE_URI = "json-schema:///"
_OPTIONS: dict[str, Any] = {
    "offline": True,
    "validate_formats": True,
    "email_options": rs.EmailOptions(require_tld=True, allow_domain_literal=False, allow_display_text=False),
}

_HOLD_NAMED_SCHEMAS = {"properties", "patternProperties", "$defs", "definitions", "dependencies", "dependentSchemas"}
_HOLD_SCHEMAS = {
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "contains"),
    *("additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties", "contentSchema"),
}
_CONDITIONS = {"then", "else", "dependencies", "dependentSchemas"}
_COMPARISONS = {"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}
_COUNTS = {
    bound + counted: f"must NOT have {direction} than {{}} {unit}"
    for bound, direction in (("min", "fewer"), ("max", "more"))
    for counted, unit in (("Length", "characters"), ("Items", "items"), ("Properties", "properties"))
}
_KEYWORDS = {
    *_HOLD_NAMED_SCHEMAS,
    *_HOLD_SCHEMAS,
    *_COMPARISONS,
    *_COUNTS,
    *("type", "enum", "const", "required", "dependentRequired", "multipleOf", "pattern", "format", "uniqueItems"),
    *("minContains", "maxContains", "nullable", "default", "title", "description", "examples", "example", "deprecated"),
    *("readOnly", "writeOnly", "contentEncoding", "contentMediaType", "id", "$id", "$schema", "$ref", "$anchor"),
    *("$comment", "$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor", "$vocabulary"),
}


class SchemaFault(Exception):
    """A mistake in a schema, at the keys and indexes in `where`."""

    def __init__(self, where: Sequence[str | int], message: str) -> None:
        super().__init__(f"{_pointer(where)}: {message}" if where else message)
        self.where: Path = tuple(where)
        self.message = message


class InputSchema:
    """Raises SchemaFault for a schema that cannot be used. Never fetches a $ref."""

    def __init__(self, schema: JsonObject, *, check_defaults: bool = True) -> None:
        validator, self._draft = _draft_of(schema)
        self._schema = _in_standard_terms(schema, self._draft)
        try:
            self._validator = validator(self._schema, **_OPTIONS)
            self._registry = rs.Registry([(_BASE_URI, self._schema)], draft=self._draft, retriever=_refuse_to_fetch)
            self.defaults: JsonObject = self.normalize(self._find_defaults())
        except rs.ValidationError as error:
            raise self._fault(error) from error
        except (rs.ReferencingError, ValueError) as error:
            raise SchemaFault((), str(error)) from error
        self._positions = {name: position for position, name in enumerate(self._schema.get("properties", ()))}
        if check_defaults and (fault := next(self.default_faults(), None)):
            raise fault

    @property
    def warnings(self) -> list[SchemaFault]:
        """Keywords and formats that are ignored, yet look like slips for ones that are not."""
        formats = rs.known_formats(self._draft)
        slips = []
        for where, node in _subschemas(self._schema):
            for key, value in node.items():
                if key not in _KEYWORDS and not key.startswith("x-") and (match := closest(key, _KEYWORDS)):
                    slips.append(SchemaFault((*where, key), f"unknown keyword '{key}'; did you mean '{match}'?"))
                elif key == "format" and value not in formats and (match := closest(value, formats)):
                    slips.append(SchemaFault((*where, key), f"unknown format '{value}'; did you mean '{match}'?"))
        return slips

    def errors(self, inputs: JsonObject) -> list[JsonObject]:
        """Up to MAX_ERRORS of them, in Ajv's shape and words, in the order of the schema's properties."""
        if self._validator.is_valid(inputs):
            return []
        if _count_values(inputs) > MAX_EXPLAINED_VALUES:
            return self._first_error(inputs)
        found = sorted(
            islice(self._validator.iter_errors(inputs), MAX_ERRORS),
            key=lambda error: self._positions.get(next(iter(error.instance_path), None), -1),
        )
        return list(islice((entry for error in found for entry in _entries(error)), MAX_ERRORS))

    def normalize(self, inputs: JsonObject) -> JsonObject:
        """A copy in which whole numbers are ints. JSON does not tell 5.0 from 5, but an agent's `range()` does."""
        return {name: _with_ints(value) for name, value in inputs.items()}

    def _first_error(self, inputs: JsonObject) -> list[JsonObject]:
        # Even one error of anyOf or oneOf holds all the errors of its branches.
        if not any("anyOf" in node or "oneOf" in node for _, node in _subschemas(self._schema)):
            try:
                self._validator.validate(inputs)
            except rs.ValidationError as error:
                return list(islice(_entries(error), MAX_ERRORS))
        culprit: Path = ()
        for name in filter(inputs.__contains__, self._positions):
            rule = rs.validator_at(_BASE_URI, _pointer(["properties", name]), registry=self._registry, **_OPTIONS)
            if not rule.is_valid(inputs[name]):
                culprit = (name,)
                break
        message = f"must match its schema (send fewer than {MAX_EXPLAINED_VALUES} values to be told how it does not)"
        return [_entry(culprit, ("properties", *culprit) if culprit else (), "schema", {}, message)]

    def _find_defaults(self) -> JsonObject:
        root = _inside(self._schema, self._registry.resolver(_BASE_URI))
        defaults: JsonObject = {}
        for part, resolver in _conjuncts(self._schema, root, set()):
            for name, declared in part.get("properties", {}).items():
                for node, _ in _conjuncts(declared, _inside(declared, resolver), set()):
                    if "default" in node:
                        defaults.setdefault(name, node["default"])
        return defaults

    def default_faults(self) -> Iterator[SchemaFault]:
        for error in self._validator.iter_errors(self.defaults):
            # A rule that depends on other inputs may yet be met by the caller's.
            if error.instance_path and _CONDITIONS.isdisjoint(error.evaluation_path):
                name, *below = error.instance_path
                complaint = f"{_pointer(below)} {next(_entries(error))['message']}".strip()
                yield SchemaFault(("properties", name, "default"), f"the default of '{name}' is not valid: {complaint}")

    def _fault(self, error: rs.ValidationError) -> SchemaFault:
        where = error.instance_path
        if isinstance(error.kind, rs.ValidationErrorKind.Referencing):
            for place, node in _subschemas(self._schema):
                ref = node.get("$ref")
                if isinstance(ref, str) and f"{ref.partition('#')[0] or ref[1:]}'" in error.message:
                    advice = "point it into this schema, as in #/$defs/name; other files and URLs are never fetched"
                    return SchemaFault((*place, "$ref"), f"$ref '{ref}' leads nowhere: {advice}")
        elif where[-1:] == ["type"]:
            types = "string, number, integer, boolean, object, array or null"
            return SchemaFault(where, f"{_json(error.instance)} is not a type: use {types}")
        elif where[-1:] == ["required"] and isinstance(error.instance, bool):
            return SchemaFault(where, "required is a list of names beside `properties`, as in required: [amount]")
        return SchemaFault(where, error.message)


def examine(written: JsonObject) -> tuple[JsonObject, InputSchema | None, list[SchemaFault]]:
    """What is left of a schema without its faulty parts, as written and as built, and up to MAX_ERRORS faults.

    The validator stops at one fault, so each is cut out in turn for it to find the next.
    """
    rest = msgspec.json.decode(msgspec.json.encode(written))
    faults: list[SchemaFault] = []
    while len(faults) < MAX_ERRORS:
        try:
            schema = InputSchema(rest, check_defaults=False)
        except SchemaFault as fault:
            faults.append(fault.with_traceback(None))
            if not _cut(rest, fault.where):
                break
        else:
            return rest, schema, [*faults, *islice(schema.default_faults(), MAX_ERRORS - len(faults))]
    return rest, None, faults


def _cut(schema: JsonObject, where: Path) -> bool:
    """A subschema gives way to one that allows anything, so that its name and its neighbours' places stay."""
    if not where or where == ("$schema",):  # the rest would be judged by another draft than was meant
        return False
    *above, last = where
    try:
        parent: Any = functools.reduce(lambda node, key: node[key], above, cast(Any, schema))
        holds_schemas = above and above[-1] in (_HOLD_SCHEMAS if isinstance(parent, list) else _HOLD_NAMED_SCHEMAS)
        if holds_schemas and not isinstance(parent[last], dict):
            parent[last] = {}
        elif isinstance(parent, list):
            return _cut(schema, tuple(above))
        else:
            del parent[last]
    except (LookupError, TypeError):
        return False
    return True


def _draft_of(schema: JsonObject) -> tuple[type[rs.Validator], int]:
    declared = str(schema.get("$schema", "json-schema.org/schema"))
    if draft := _DRAFTS.get(declared.rpartition("://")[2].rstrip("#")):
        return draft
    raise SchemaFault(["$schema"], f"unknown $schema '{declared}': use draft 4, 6, 7, 2019-09 or 2020-12, or omit it")


def _in_standard_terms(schema: JsonObject, draft: int) -> JsonObject:
    # Through JSON, since YAML's aliases let one node stand in several places.
    copy: JsonObject = msgspec.json.decode(msgspec.json.encode(schema))
    for _, node in _subschemas(copy):
        node.pop("$schema", None)
        if node.get("nullable") is True and "type" in node:
            types = node["type"] if isinstance(node["type"], list) else [node["type"]]
            node["type"] = types if "null" in types else [*types, "null"]
        # Draft 7 spells an anchor as an $id. Schema generators also write pointers there, which mean nothing.
        if draft == rs.Draft201909 and str(node.get("$id")).startswith("#"):
            name = node.pop("$id")[1:]
            if name and not name.startswith("/"):
                node["$anchor"] = name
    return copy


def _subschemas(node: object, where: Path = ()) -> Iterator[tuple[Path, JsonObject]]:
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from _subschemas(item, (*where, index))
    elif isinstance(node, dict):
        yield where, node
        for keyword, value in node.items():
            if keyword in _HOLD_SCHEMAS:
                yield from _subschemas(value, (*where, keyword))
            elif keyword in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
                for name, child in value.items():
                    yield from _subschemas(child, (*where, keyword, name))


def _conjuncts(node: object, resolver: rs.Resolver, seen: set[str]) -> Iterator[tuple[JsonObject, rs.Resolver]]:
    """A schema, then all that always apply along with it through $ref and allOf."""
    if not isinstance(node, dict):
        return
    yield node, resolver
    if (ref := node.get("$ref")) and ref not in seen:
        seen.add(ref)
        target = resolver.lookup(ref)
        yield from _conjuncts(target.contents, target.resolver, seen)
    for part in node.get("allOf", ()):
        yield from _conjuncts(part, _inside(part, resolver), seen)


def _inside(node: object, resolver: rs.Resolver) -> rs.Resolver:
    """A schema with an $id, such as an included one, is the root of its own references."""
    return resolver.lookup(node["$id"]).resolver if isinstance(node, dict) and "$id" in node else resolver


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise ValueError(f"{uri} is outside this schema, and is never fetched")


def _count_values(value: object) -> int:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count_values, children))


def _with_ints(value: Any) -> Any:
    kind = type(value)
    if kind is float:
        # By the digits that were written, up to where JavaScript too turns to an exponent.
        return int(Decimal(repr(value))) if value.is_integer() and abs(value) < 1e21 else value
    if kind is dict:
        return {key: _with_ints(child) for key, child in value.items()}
    if kind is list:
        return [_with_ints(child) for child in value]
    return value


def _entries(error: rs.ValidationError) -> Iterator[JsonObject]:
    for params, message in _in_ajv_terms(error):
        yield _entry(error.instance_path, error.schema_path, error.kind.name, params, message)


def _entry(
    where: Sequence[str | int], rule: Sequence[str | int], keyword: str, params: JsonObject, message: str
) -> JsonObject:
    paths = {"instancePath": _pointer(where), "schemaPath": f"#{_pointer(rule)}"}
    return {**paths, "keyword": keyword, "params": params, "message": message}


def _in_ajv_terms(error: rs.ValidationError) -> Iterator[tuple[JsonObject, str]]:
    keyword, facts = error.kind.name, error.kind.as_dict()
    match keyword:
        case "type":
            types = sorted(facts["types"], key=lambda name: name == "null")
            yield {"type": types if len(types) > 1 else types[0]}, f"must be {','.join(types)}"
        case "required":
            yield {"missingProperty": facts["property"]}, f"must have required property '{facts['property']}'"
        case "additionalProperties" | "unevaluatedProperties":
            adjective = keyword.removesuffix("Properties")
            for name in facts["unexpected"]:
                yield {f"{adjective}Property": name}, f"must NOT have {adjective} properties"
        case "enum":
            yield {"allowedValues": facts["options"]}, "must be equal to one of the allowed values"
        case "const":
            yield {"allowedValue": facts["expected_value"]}, "must be equal to constant"
        case "pattern" | "format" if keyword in facts:  # a pattern that ran out of steps is not named
            yield {keyword: facts[keyword]}, f'must match {keyword} "{facts[keyword]}"'
        case "multipleOf":
            factor = _plain_number(facts["multiple_of"])
            yield {"multipleOf": factor}, f"must be multiple of {factor}"
        case "uniqueItems":
            yield {}, "must NOT have duplicate items"
        case "anyOf":
            yield {}, "must match a schema in anyOf"
        case "oneOf":
            yield {}, "must match exactly one schema in oneOf"
        case _ if comparison := _COMPARISONS.get(keyword):
            limit = _plain_number(facts["limit"])
            yield {"comparison": comparison, "limit": limit}, f"must be {comparison} {limit}"
        case _ if sentence := _COUNTS.get(keyword):
            yield {"limit": facts["limit"]}, sentence.format(facts["limit"])
        case _:
            yield {}, error.message[:300]


def _plain_number(number: int | float | Decimal) -> Any:
    return number if isinstance(number, int) else _with_ints(float(number))


def _pointer(path: Sequence[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
