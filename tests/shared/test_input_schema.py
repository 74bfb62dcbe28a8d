import json
import select
import socket

import pytest

from moot_shared.input_schema import MAX_ERRORS, InputSchema, SchemaFault

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
DRAFT_2020 = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def with_x(rule, **root):
    return InputSchema({"type": "object", "$defs": {"n": {"type": "number"}}, "properties": {"x": rule}, **root})


@pytest.mark.parametrize("root", [{}, DRAFT_7], ids=["no $schema", "draft 7"])
@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ({"format": "email"}, "a@c.de", "nope"),
        ({"format": "email"}, "a.b@c.de", "a b@c.de"),
        ({"format": "date"}, "2024-02-29", "2024-02-30"),
        ({"format": "date-time"}, "2024-01-15T10:00:00Z", "soon"),
        ({"format": "time"}, "10:00:00Z", "10:00:00"),
        ({"format": "uri"}, "urn:a:b", "not a uri"),
        ({"format": "hostname"}, "a.example", "a b"),
        ({"format": "uuid"}, "8f77e2c7-24a4-486a-ab7a-c21be49f1e76", "8f77"),
        ({"format": "duration"}, "P1D", "1 day"),
        ({"type": "string", "nullable": True}, None, 1),
        ({"items": {"type": ["string"], "nullable": True}}, [None], [1]),
        ({"items": [{"type": "string"}, {"type": "number"}]}, ["a", 1], ["a", "a"]),
        ({"dependencies": {"a": ["b"]}}, {"a": 1, "b": 1}, {"a": 1}),
        ({"$ref": "#/$defs/n", "maximum": 5}, 5, 6),
        ({"$ref": "#/$defs/n", "maximum": 5}, 5, "5"),
        ({"type": ["string", "number"]}, 1, True),
        ({"pattern": "^(?=.*1)"}, "a1", "a"),
        ({"maxLength": 1}, "😀", "ab"),
        ({"pattern": r"^\d+$"}, "123", "١٢٣"),
        ({"pattern": r"^\w+$"}, "Zoe", "Zoë"),
        ({"pattern": "^[A-Z]{3}$"}, "EUR", "EUR\n"),
        ({"pattern": r"^\p{L}+$"}, "Zoë", "Z0"),
        ({"pattern": r"^(?<y>\d{4})$"}, "2024", "24"),
        ({"pattern": "^([a-z]+ ?)+$"}, "a b", "a" * 200 + "!"),
        ({"pattern": "^((?=a)[a-z]+ ?)+$"}, "a a", "a" * 200 + "!"),
        ({"multipleOf": 0.01}, 19.99, 19.999),
        ({"type": "integer"}, 5.0, True),
        ({"type": "integer"}, 5, "5"),
        ({"type": "integer"}, 5, None),
        ({"maximum": 9007199254740992}, 9007199254740992, 9007199254740993),
        ({"enum": ["SE", "NO"]}, "NO", False),
        ({"const": {"type": "a", "nullable": True}}, {"type": "a", "nullable": True}, {}),
        ({"uniqueItems": True}, [1, 2], [1, 1]),
        ({"anyOf": [{"type": "string"}, {"minimum": 2}]}, 2, 1),
        ({"oneOf": [{"minimum": 1}, {"minimum": 2}]}, 1, 2),
        ({"not": {"type": "string"}}, 1, "a"),
        ({"propertyNames": {"maxLength": 1}}, {"a": 1}, {"ab": 1}),
        ({"type": "string", "x-ui": {}, "example": "a", "format": "textarea"}, "a", 1),
        ({"properties": {"a": True, "b": False}}, {"a": 1}, {"b": 1}),
        ({"$id": "#/properties/x", "type": "string"}, "a", 1),
        ({"definitions": {"s": {"$id": "#s", "type": "string"}}, "$ref": "#s"}, "a", 1),
    ],
)
def test_rules(root, rule, good, bad):
    schema = with_x(rule, **root)
    assert schema.errors({"x": good}) == []
    (error,) = json.loads(json.dumps(schema.errors({"x": bad})))
    assert error["instancePath"].startswith("/x")


@pytest.mark.parametrize(
    ("root", "rule", "good", "bad"),
    [
        (DRAFT_2020, {"prefixItems": [{"type": "string"}]}, ["a"], [1]),
        (DRAFT_2020, {"dependentRequired": {"a": ["b"]}}, {}, {"a": 1}),
        (DRAFT_4, {"minimum": 1, "exclusiveMinimum": True}, 2, 1),
        ({"$id": "https://packs.example/inputs"}, {"$ref": "https://packs.example/inputs#/$defs/n"}, 1, "a"),
    ],
)
def test_the_declared_draft_and_id_are_honoured_every_time(root, rule, good, bad):
    for schema in (with_x(rule, **root), with_x(rule, **root)):
        assert (len(schema.errors({"x": good})), len(schema.errors({"x": bad}))) == (0, 1)


def test_every_amount_in_cents_is_a_multiple_of_a_cent():
    assert with_x({"items": {"multipleOf": 0.01}}).errors({"x": [cents / 100 for cents in range(1, 10_001)]}) == []


def test_all_errors_are_listed_as_the_playground_lists_them():
    properties = {"z": {"minimum": 1.0}, "a/b": {"type": "integer"}}
    schema = InputSchema({"properties": properties, "required": ["r"], "additionalProperties": False})
    errors = schema.errors({"a/b": 1.5, "z": 0, "p": 1, "q": 1})
    assert sorted(error["params"].popitem() for error in errors[:3]) == [
        ("additionalProperty", "p"),
        ("additionalProperty", "q"),
        ("missingProperty", "r"),
    ]
    assert errors[3:] == [
        {
            "instancePath": "/z",
            "schemaPath": "#/properties/z/minimum",
            "keyword": "minimum",
            "params": {"comparison": ">=", "limit": 1},
            "message": "must be >= 1",
        },
        {
            "instancePath": "/a~1b",
            "schemaPath": "#/properties/a~1b/type",
            "keyword": "type",
            "params": {"type": "integer"},
            "message": "must be integer",
        },
    ]


def test_the_list_of_errors_is_bounded():
    assert len(with_x({"items": {"type": "string"}}).errors({"x": [0] * 500})) == MAX_ERRORS


@pytest.mark.parametrize(
    ("rule", "path"),
    [
        ({"items": {"type": "string"}}, "/x/1"),
        ({"anyOf": [{"items": [{}, {"type": "string"}]}, {"$ref": "#/$defs/n"}]}, "/x"),
    ],
)
def test_very_large_inputs_get_one_error(rule, path):
    schema = with_x(rule)
    assert [error["instancePath"] for error in schema.errors({"x": ["a"] + [0] * 5000})] == [path]
    assert schema.errors({"x": ["a"] * 5000}) == []


@pytest.mark.parametrize(
    ("rule", "keyword", "cause"),
    [
        ({"type": "int"}, "type", "use string, number, integer"),
        ({"required": True}, "required", "a list of names"),
        ({"$ref": "#/$defs/absent"}, "$ref", "leads nowhere"),
        ({"$ref": "other.json"}, "$ref", "never fetched"),
        ({"pattern": "("}, "pattern", "regex"),
        ({"minimum": "1"}, "minimum", "number"),
        ({"minimum": 1, "default": 0}, "default", "must be >= 1"),
        ({"$ref": "#/$defs/n", "default": "a"}, "default", "must be number"),
    ],
)
def test_an_unusable_schema_is_refused_with_the_place(rule, keyword, cause):
    with pytest.raises(SchemaFault, match=cause) as raised:
        with_x(rule)
    assert raised.value.where == ("properties", "x", keyword)


@pytest.mark.parametrize("keyword", ["$ref", "$schema"])
def test_nothing_is_fetched(keyword):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(SchemaFault) as raised:
            InputSchema({keyword: f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"})
        assert raised.value.where == (keyword,)
        assert select.select([server], [], [], 0)[0] == []


def test_likely_slips_are_warnings():
    schema = with_x({"minimun": 1, "format": "datetime", "x-minimun": 1, "example": 1, "properties": {"tipe": {}}})
    assert [(warning.where[-1], warning.message.partition("; ")[2]) for warning in schema.warnings] == [
        ("minimun", "did you mean 'minimum'?"),
        ("format", "did you mean 'date-time'?"),
    ]


def test_defaults_are_found_behind_references_but_not_inside_objects():
    schema = {
        "$defs": {"n": {"default": 2.0}, "base": {"properties": {"inherited": {"default": None}}}},
        "allOf": [{"$ref": "#/$defs/base"}],
        "required": ["tree"],
        "properties": {
            "referred": {"$ref": "#/$defs/n"},
            "own": {"$ref": "#/$defs/n", "default": 3},
            "nested": {"properties": {"inner": {"default": 1}}},
            "tree": {"$ref": "#"},
        },
    }
    assert json.dumps(InputSchema(schema).defaults) == '{"referred": 2, "own": 3, "inherited": null}'


@pytest.mark.parametrize("root", [{}, {"$id": "https://packs.example/a/inputs"}, {"$id": "a/inputs#"}])
def test_an_included_schema_keeps_its_own_references(root):
    included = {"$id": "parts/amount.json", "$defs": {"n": {"default": 7}}, "$ref": "#/$defs/n"}
    assert with_x(included, **root).defaults == {"x": 7}


def test_a_default_may_depend_on_other_inputs():
    condition = {"if": {"required": ["vip"]}, "else": {"properties": {"x": {"maximum": 1}}}}
    assert with_x({"default": 5}, **condition).defaults == {"x": 5}


def test_whole_numbers_become_ints_and_stay_exact():
    inputs = {"a": 5.0, "b": [{"c": 1e3}], "d": 9007199254740993, "e": 0.5, "f": True, "g": 1e300}
    expected = '{"a": 5, "b": [{"c": 1000}], "d": 9007199254740993, "e": 0.5, "f": true, "g": 1e+300}'
    assert json.dumps(InputSchema({}).normalize(inputs)) == expected
