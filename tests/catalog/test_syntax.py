import json

import msgspec
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from moot_catalog.decoding import plain
from moot_catalog.nodes import Report
from moot_catalog.syntax import parse
from moot_shared.contracts.snapshot import Snapshot
from tests.catalog.packs import APPENDED_LINE, FILE, REF, SCENARIO, with_launch


def read(content, name="f.yaml"):
    report = Report()
    node = parse(content if isinstance(content, bytes) else content.encode(), name, report, lambda at: at)
    return plain(node, report), [str(problem) for problem in report]


TEXTS = "no yes on off NO tRue y n 1_000 1_000.5 12:30 1:30:00 09:30 2024-01-15 2024-01-15T10:00:00Z 2024-13-45 << ١٢"


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *((text, text) for text in TEXTS.split()),
        *((text, None) for text in ("~", "null", "Null", "NULL", "")),
        *{"True": True, "TRUE": True, "False": False, "0o12": 10, "0x1F": 31, "-7": -7}.items(),
        *{"1e3": 1000.0, "1E3": 1000.0, "1.0e3": 1000.0, "1e-3": 0.001, "1.0": 1.0, "5.": 5.0, ".5": 0.5}.items(),
        ("9007199254740993", 9007199254740993),
        ("!!str 12", "12"),
        ("!!int '12'", 12),
        ("'true'", "true"),
        ("|\n  12\n", "12\n"),
        ("Zoë 日本 😀", "Zoë 日本 😀"),
        ("[http://h:1/x?q=1, why?]", ["http://h:1/x?q=1", "why?"]),
        ("{on: 1, no: 2, yes: 3}", {"on": 1, "no": 2, "yes": 3}),
        ("{1: a, true: b, null: c, 2024-01-15: d}", {"1": "a", "true": "b", "null": "c", "2024-01-15": "d"}),
        ("[&x {i: 1, j: 1}, *x, {j: 2, <<: *x}]", [{"i": 1, "j": 1}, {"i": 1, "j": 1}, {"i": 1, "j": 2}]),
        ("{<<: [{i: 1}, {i: 2, j: 2}], '<<': 3}", {"i": 1, "j": 2, "<<": 3}),
    ],
)
def test_values_follow_yaml_1_2(written, value):
    found, problems = read(f"v: {written}")
    assert (found, type(found["v"]), problems) == ({"v": value}, type(value), [])


@pytest.mark.parametrize(("written", "value"), [("012", 12), ("01234", 1234), ("089", 89)])
def test_a_leading_zero_is_decimal_and_warned_about(written, value):
    found, [warning] = read(f"v: {written}")
    assert found == {"v": value}
    assert warning == f"f.yaml:1:4: {written} is read as the number {value}; quote it to keep the leading zero"


@pytest.mark.parametrize(
    "content",
    [
        "v:\tZoë",
        "v: Zoë\t",
        "v: Zoë\t# note",
        '{\n\t"v": "Zoë"\n}',
        "\ufeffv: Zoë",
        "# note\r\nv: Zoë\r\n",
        "---\nv: Zoë\n...\n",
        "%YAML 1.2\n---\nv: Zoë",
        "v: Zoë\n---\n",
        "v: Zoë\n---\n# note\n",
        "v: Zoë".encode("utf-16"),
        "\ufeffv: Zoë".encode("utf-16-be"),
    ],
)
def test_files_as_people_save_them(content):
    assert read(content) == ({"v": "Zoë"}, [])


@pytest.mark.parametrize(
    ("content", "place", "cause"),
    [
        ("v: .inf", "1:4", "not a number that JSON can hold"),
        ("v: .nan", "1:4", "not a number that JSON can hold"),
        ("v: 1e400", "1:4", "not a number that JSON can hold"),
        ("v: " + "9" * 5000, "1:4", "not a number that JSON can hold"),
        ("v: {{ inputs.x }}", "1:4", "quote the placeholder"),
        ("v: !!binary aGk=", "1:4", "!!binary"),
        ("v: !!set {a, b}", "1:4", "!!set"),
        ("v: !!timestamp 2024-01-15", "1:4", "!!timestamp"),
        ("v: !!python/object/apply:os.getcwd []", "1:4", "cannot be used"),
        ("v: 1\nv: 2", "2:1", "duplicate key 'v'; it is also on line 1"),
        ("a: &x {b: *x}", "1:11", "inside the value that it names"),
        ("a: *x", "1:4", "no anchor &x"),
        ("a: {<<: 1}", "1:4", "only mappings can be merged"),
        ("a:\n\tb: 1", "2:1", "indent with spaces"),
        ("```yaml\na: 1\n```", "1:1", "remove the Markdown fence"),
        ("a:\xa01\nb: 2", "2:2", "no-break spaces"),
        ("a: 1\nb: \x07", "2:4", "control characters"),
        ("a: 1\nv: Zoë".encode("cp1252"), "2:6", "save it as UTF-8"),
        ("a: 1\n---\na: 2", "3:1", "a second YAML document"),
        ("[" * 500, "1:65", "nested deeper than the limit"),
        ("- " * 100_000, "1:129", "nested deeper than the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_yaml_is_reported_in_place(content, place, cause):
    [problem] = read(content)[1]
    assert problem.startswith(f"f.yaml:{place}: ")
    assert cause in problem


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"a": 1\n"b": 2}', "f.json:2:1: not valid JSON"),
        ('{"a": 1,\n "a": 2}', "f.json:2:2: duplicate key"),
        ("[NaN]", "f.json:1:2: NaN is not a number"),
        ('["\\ud83d"]', "f.json:1:2: this string holds half"),
        ("[" * 100_000, "f.json:1:1: values are nested deeper"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_is_reported_in_place(content, expected):
    [problem] = read(content, "f.json")[1]
    assert problem.startswith(expected)


@pytest.mark.parametrize(("content", "advice"), [("[1,\n]", "trailing comma"), ("// note\n[]", "has no comments")])
def test_common_json_slips_are_named(content, advice):
    [problem] = read(content, "f.json")[1]
    assert advice in problem  # from 3.13, Python names a trailing comma in words of its own


def test_aliases_cannot_explode():
    lines = ["a0: &a0 x"] + [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 7)]
    [problem] = read("\n".join(lines))[1]
    assert "larger than the limit" in problem


def test_aliases_count_towards_depth():
    lines = ["a0: &a0 x"] + [f"a{n}: &a{n} [*a{n - 1}]" for n in range(1, 70)]
    [problem] = read("\n".join(lines))[1]
    assert "nested deeper" in problem


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)


@given(json_values, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_json_reads_back(value, indent, ascii_only):
    assert read(json.dumps(value, indent=indent, ensure_ascii=ascii_only), "f.json") == (value, [])


@given(json_values)
def test_yaml_reads_back(value):
    assert read(yaml.safe_dump({"v": value}, default_style='"')) == ({"v": value}, [])


@given(st.text("a1 \t\n:-[]{},&*!<|>#'\"?%.\\", max_size=30), st.sampled_from(["f.yaml", "f.json"]))
def test_any_text_gives_a_json_value(text, name):
    value, _ = read(text, name)
    assert json.loads(json.dumps(value, allow_nan=False)) == value


@pytest.mark.parametrize("version", ["1.10", "1.0", "007", "true"])
def test_string_fields_keep_the_text_as_typed(packs, version):
    packs.edit("configurationVersion: config.default", f"configurationVersion: {version}")
    assert packs.variant().launch.configuration_version == version
    assert packs.warnings == []


@pytest.mark.parametrize("written", ["5.0", "5.", "5e0"])
def test_whole_number_fields_come_out_as_ints(packs, written):
    packs.edit("ttlMs: 1000", f"ttlMs: {written}")
    assert repr(packs.variant().launch.ttl_ms) == "5"


@pytest.mark.parametrize("written", ["300_000", "5m", "-1", "0", "1.5", "true", "86400001", '"{{ inputs.amount }}"'])
def test_a_bad_ttl_names_the_field(packs, written):
    packs.edit("ttlMs: 1000", f"ttlMs: {written}")
    assert packs.refusal().startswith(f"{FILE}:15:12: spec.launch.ttlMs must be ")


def test_large_integers_survive_the_snapshot(packs):
    packs.write(FILE, with_launch(f"contextTemplate: {{a: 9007199254740993, b: {10**30 + 1}}}"))
    decoded = msgspec.json.decode(msgspec.json.encode(packs.snapshot), type=Snapshot)
    assert decoded.scenarios[REF].variants[""].launch.context_template == {"a": 9007199254740993, "b": 10**30 + 1}


def test_a_syntax_error_has_file_line_and_column(packs):
    packs.write(FILE, with_launch("contextId: a: b"))
    assert packs.refusal().startswith(f"{FILE}:{APPENDED_LINE}:17: not valid YAML")


def test_a_file_past_the_size_limit_is_refused(packs):
    packs.write(FILE, SCENARIO + "#" * 1_000_000)
    assert "larger than the limit of 1,000,000 bytes" in packs.refusal()
