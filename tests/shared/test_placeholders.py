import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moot_shared.errors import Code, MootError
from moot_shared.placeholders import as_text, compile_template, find_placeholders
from tests.support.parts import program

INPUTS = {"n": 1, "no": False, "none": None, "list": ["a", {"b": 2}], "größe": 3, "नाम": 4, "a b": 5, "a-b": {"0": 6}}

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda children: st.lists(children, max_size=3) | st.dictionaries(st.text(), children, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ inputs.n }}", 1),
        ("{{inputs.no}}", False),
        ("{{ inputs.none }}", None),
        ("{{ inputs }}", INPUTS),
        (" {{ inputs.n }}", " 1"),
        ("{{ inputs.n }}\n", "1\n"),
        ("{{ inputs.n }}{{ inputs.n }}", "11"),
        ("{{{ inputs.n }}}", "{1}"),
        ('{"a":{"b":1}}', '{"a":{"b":1}}'),
        ("{{ inputs.list.0 }}", "a"),
        ("{{ inputs.list[1].b }}", 2),
        ("{{ inputs.list.length }}", 2),
        ("{{ inputs.größe }}", 3),
        ("{{ inputs.नाम }}", 4),
        ('{{ inputs["a b"] }}', 5),
        ("{{ inputs.a-b[0] }}", 6),
        ("{{ inputs.absent.deeper ?? 7 }}", 7),
        ('{{ inputs.none ?? "}}" }}', "}}"),
        ('{{inputs.absent??{"a":{}}}}', {"a": {}}),
        ("{{ inputs.no ?? true }}", False),
        ("{{ inputs.absent ?? null }}", None),
        ('Dear {{ "{{" }} name }}', "Dear {{ name }}"),
        ('{{ "{{ inputs.n }}" }}', "{{ inputs.n }}"),
        ({"a": [0, {"b": "{{ inputs.n }}"}], "c": {}}, {"a": [0, {"b": 1}], "c": {}}),
    ],
)
def test_rendering(template, expected):
    assert json.dumps(compile_template(template)(INPUTS)) == json.dumps(expected)
    assert not any(found.error for found in find_placeholders(template))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (True, "true"),
        (None, "null"),
        (5.0, "5"),
        (0.00001, "0.00001"),
        (1e-7, "1e-7"),
        (1e16, "10000000000000000"),
        (1.5e21, "1.5e+21"),
        (-0.0, "0"),
        (9007199254740993, "9007199254740993"),
        (["a", None, 2.0], "a,,2"),
        ([], ""),
        ({"a": ["é"]}, '{"a":["é"]}'),
        ([[1], 2], "[[1],2]"),
        ("{{ inputs.y }} $& \\1", "{{ inputs.y }} $& \\1"),
    ],
)
def test_a_value_inside_text(value, text):
    assert compile_template("<{{ inputs.x }}>")({"x": value}) == f"<{text}>"


def test_numbers_are_written_as_javascript_writes_them():
    numbers = [mantissa * 10.0**power for mantissa in (1, -1.5, 1 / 3, 123456789) for power in range(-25, 26)]
    command = [program("node", "the reference for number formats"), "-p", f"{json.dumps(numbers)}.join(' ')"]
    assert [as_text(number) for number in numbers] == subprocess.check_output(command, text=True).split()


@pytest.mark.parametrize("path", ["absent", "n.x", "list.2", "list.-1", "list.0.length", "none.x", "list.__class__"])
def test_an_absent_input_is_named(path):
    with pytest.raises(MootError, match=f"undefined placeholder: {{{{ inputs.{path} }}}}") as raised:
        compile_template(f"{{{{ inputs.{path} }}}}")(INPUTS)
    assert raised.value.code is Code.COMPILATION_ERROR


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ input.x }}", "starts with 'inputs'"),
        ("Dear {{ name }}", "for literal braces"),
        ("{{ inputs.x | upper }}", "no filters"),
        ("{{ inputs.x }", "expected }}"),
        ("{{ inputs.x[-1] }}", "expected }}"),
        ("{{ inputs.x ?? nobody }}", "must be JSON"),
        ("{{ inputs.x ?? NaN }}", "must be JSON"),
        ('{{ "open }}', "not a JSON string"),
        ({"{{ inputs.x }}": 1}, "a key cannot"),
    ],
)
def test_a_malformed_placeholder_is_found_with_its_cause(template, cause):
    (found,) = find_placeholders(template)
    assert cause in found.error


def test_found_placeholders_say_where_they_are():
    template = {"a": ["{{ inputs.x[0].y }} and {{ inputs.z ?? null }}"]}
    assert [(each.where, each.text, each.path, each.has_fallback) for each in find_placeholders(template)] == [
        (("a", 0), "{{ inputs.x[0].y }}", ("x", 0, "y"), False),
        (("a", 0), "{{ inputs.z ?? null }}", ("z",), True),
    ]


def test_one_rendering_leaves_no_trace_in_another():
    render = compile_template({"a": ["{{ inputs.x }}"]})
    assert [render({"x": 1}), render({"x": 2})] == [{"a": [1]}, {"a": [2]}]


@given(json_values)
def test_any_value_survives_as_an_input_and_as_a_fallback(value):
    assert compile_template("{{ inputs.x }}")({"x": value}) == value
    assert compile_template(f"{{{{ inputs.x ?? {json.dumps(value)} }}}}")({}) == value


@given(st.text())
def test_any_text_can_be_escaped(text):
    assert compile_template(f"{{{{ {json.dumps(text)} }}}}")({}) == text


@given(st.lists(st.sampled_from(["{{", "}}", "{", " ", "inputs", ".x", "[", "0", "]", "??", '"', "\\"])).map("".join))
def test_a_template_compiles_exactly_when_no_fault_is_found_in_it(text):
    if any(found.error for found in find_placeholders(text)):
        with pytest.raises(MootError, match="malformed placeholder"):
            compile_template(text)
    else:
        assert callable(compile_template(text))
