import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moot_cli.inputs import MAX_FILE_BYTES, Given, read, split, typed
from moot_shared.errors import MootError

SCHEMA = {
    "$defs": {"zip": {"type": "string"}, "loop": {"allOf": [{"$ref": "#/$defs/loop"}, {"type": "integer"}]}},
    "allOf": [{"properties": {"vip": {"type": "boolean"}}}],
    "properties": {
        "amount": {"type": "number"},
        "days": {"$ref": "#/$defs/loop"},
        "note": {"type": "string"},
        "zip": {"$ref": "#/$defs/zip"},
        "tier": {"enum": ["1", "2"]},
        "limit": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "either": {"type": ["string", "number"]},
        "items": {"type": "array"},
        "anything": True,
    },
}


def from_pairs(*pairs, file=None, schema=SCHEMA):
    return typed(Given(file or {}, split(pairs)), schema)


def from_file(content):
    file = io.BytesIO(content)
    file.name = "case.json"
    return read(file)


@pytest.mark.parametrize(
    ("pair", "value"),
    [
        ("amount=12", 12),
        ("amount=.5", 0.5),
        ("amount= +1e3 ", 1000.0),
        ("days=007", 7),
        ("vip=True", True),
        ("vip=no", False),
        ("note=true", "true"),
        ("note=a=b", "a=b"),
        ("note=", ""),
        ("zip=01234", "01234"),
        ("tier=1", "1"),
        ("limit=null", None),
        ("either=12", 12),
        ("either=012", "012"),
        ("either=true", "true"),
        ('items=["a", 1]', ["a", 1]),
        ("anything=3", 3),
        ("anything=word", "word"),
    ],
)
def test_a_pair_takes_the_type_of_its_field(pair, value):
    (found,) = from_pairs(pair).values()
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("amount=1,200", "'amount' must be a number"),
        ("amount=NaN", "must be a number"),
        ("amount=1e999", "must be a number"),
        ("amount=", "must be a number"),
        ("vip=maybe", "must be true or false"),
        ("items=a,b", "must be a JSON array"),
        ("amout=1", "did you mean 'amount'"),
        ("colour=red", "The inputs are: amount, days"),
        ("amount", "takes KEY=VALUE"),
        ("note=\udcff", "UTF-8"),
    ],
)
def test_a_bad_pair_is_refused_with_its_cause(pair, message):
    with pytest.raises(MootError, match=message):
        from_pairs(pair)


@given(st.text())
def test_any_text_reaches_a_string_field_unchanged(text):
    assert from_pairs(f"note={text}") == {"note": text}


@given(st.integers() | st.floats(allow_nan=False, allow_infinity=False))
def test_any_number_survives_the_command_line(number):
    assert from_pairs(f"amount={number}") == {"amount": number}


def test_a_schema_that_invites_other_keys_takes_them():
    assert from_pairs("colour=red", schema=SCHEMA | {"additionalProperties": True}) == {"colour": "red"}


def test_pairs_win_over_the_file_which_may_hold_other_fields():
    assert from_pairs("amount=2", file={"amount": 1, "source": "crm"}) == {"amount": 2, "source": "crm"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    content = json.dumps({"note": "Zoë"}, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    assert from_file(content.encode(encoding)) == {"note": "Zoë"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"a": 1,\n}', "case.json is not valid JSON.*line"),
        (b'{"a": 1, "a": 2}', "'a' appears twice"),
        (b'{"a": Infinity}', "not a finite number"),
        (b"[1]", "must hold a JSON object"),
        pytest.param(b"[" * 500_000, "nested too deeply", id="deep"),
        pytest.param(b" " * (MAX_FILE_BYTES + 1), "larger than the limit", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(MootError, match=message):
        from_file(content)
