import json

import pytest
import yaml
from jsonschema import Draft7Validator

from moot_catalog.editor_schemas import editor_schemas
from moot_catalog.roots import built_in_packs
from tests.catalog.packs import SCENARIO, policy_file, template_file, with_launch
from tests.support.parts import REPOSITORY

SCHEMAS = editor_schemas()
FILES = {
    "pack": "*/pack.yaml",
    "scenario": "*/scenarios/*/*/scenario.yaml",
    "template": "*/scenarios/*/*/templates/*.yaml",
    "agent": "*/agents/*/agent.yaml",
    "policy": "*/policies/*.yaml",
}


def accepts(name, text):
    """As an editor reads it, to which an include is its path."""
    return Draft7Validator(SCHEMAS[name]).is_valid(yaml.safe_load(text.replace("!include ", "")))


def test_the_published_schemas_are_current():
    published = {path.name: json.loads(path.read_text()) for path in (REPOSITORY / "schemas").glob("*.json")}
    assert published == {f"{name}.schema.json": each for name, each in SCHEMAS.items()}, "run: moot schemas schemas"


@pytest.mark.parametrize("name", FILES)
def test_the_built_in_packs_fit(name):
    Draft7Validator.check_schema(SCHEMAS[name])
    files = list(built_in_packs().glob(FILES[name]))
    assert files
    assert [file for file in files if not accepts(name, file.read_text())] == []


def test_the_playgrounds_files_fit_with_their_includes(reference):
    files = [(name, file) for name, glob in FILES.items() for file in (reference / "playground/packs").glob(glob)]
    assert files
    assert [file for name, file in files if not accepts(name, file.read_text())] == []


@pytest.mark.parametrize(
    ("name", "text", "fits"),
    [
        ("scenario", with_launch("x-note: mine\ncommitments: [!include one.yaml]"), True),
        ("scenario", SCENARIO.replace("config.default", "1.10"), True),
        ("scenario", with_launch("contextTemplte: {}"), False),
        ("scenario", SCENARIO.replace("1000", "5m"), False),
        ("template", template_file("t", "overrides: {launch: {ttlMs: 5, policyHints: null}}"), True),
        ("template", template_file("t", "overrides: {launch: {ttl: 5}}"), False),
        ("policy", policy_file("p", "{voting: {algorithm: most}}"), False),
        ("policy", policy_file("p", mode="macp.mode.task.v1"), False),
        ("policy", policy_file("p", "{anything: 1}", "ext.auction.v1"), True),
    ],
)
def test_what_an_editor_underlines(name, text, fits):
    assert accepts(name, text) is fits
