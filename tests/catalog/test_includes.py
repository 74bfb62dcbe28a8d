import os
import shutil

import pytest

from tests.catalog.packs import APPENDED_LINE, FILE, FOLDER, REF, SCENARIO, with_launch


def include(packs, target):
    packs.write(FILE, with_launch(f"contextTemplate: !include {target}"))


def test_includes_nest_relative_to_the_including_file(packs):
    include(packs, "data/a.yaml")
    packs.write(f"{FOLDER}/data/a.yaml", "inner: !include b.json")
    packs.write(f"{FOLDER}/data/b.json", '\ufeff{"x": "{{ inputs.amount }}", "n": 1e3, "s": "\\ud83d\\ude00"}')
    assert packs.variant().launch.context_template == {"inner": {"x": "{{ inputs.amount }}", "n": 1000, "s": "😀"}}


def test_an_include_can_be_merged(packs):
    packs.write("_shared/judge.yaml", "{id: x, role: judge, agentRef: judge}")
    packs.edit("{id: a, role: judge, agentRef: judge}", "{<<: !include ../../../../_shared/judge.yaml, id: z}")
    first = packs.variant().launch.participants[0]
    assert (first.id, first.role, first.agent_ref) == ("z", "judge", "judge")


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("scenario.yaml", "makes a cycle"),
        ("missing.yaml", "does not exist"),
        ("notes.md", "must name a .yaml, .yml or .json file"),
        ("folder.yaml", "is a folder"),
        ("pipe.yaml", "is not an ordinary file"),
        ("d\\a.yaml", "write paths with '/'"),
        ("../../../../../secret.yaml", "is outside the packs folder"),
        ("../../../../../packs-private/secret.yaml", "is outside the packs folder"),
        ("link.yaml", "leads outside the packs folder"),
        ("linked/secret.yaml", "leads outside the packs folder"),
    ],
)
def test_a_bad_include_refuses_its_scenario_only(packs, target, cause):
    secret = packs.write("../secret.yaml", "password: hunter2")
    private = packs.write("../packs-private/secret.yaml", "password: hunter2")
    folder = packs.root / FOLDER
    (folder / "folder.yaml").mkdir()
    os.mkfifo(folder / "pipe.yaml")
    (folder / "link.yaml").symlink_to(secret)
    (folder / "linked").symlink_to(private.parent)
    packs.write("p/scenarios/other/1.0.0/scenario.yaml", SCENARIO)
    include(packs, target)
    error = packs.refusal()
    assert error.startswith(f"{FILE}:{APPENDED_LINE}:22: !include ")
    assert cause in error
    assert str(packs.root.parent) not in error
    assert list(packs.snapshot.scenarios) == ["p/other@1.0.0"]


def test_an_absolute_path_outside_the_root_is_refused(packs):
    include(packs, packs.write("../secret.yaml", "password: hunter2").resolve())
    assert "is outside the packs folder" in packs.refusal()


@pytest.mark.parametrize(("name", "content"), [("a.yaml", ""), ("a.yaml", "# nothing yet\n"), ("a.json", " \n")])
def test_an_empty_include_is_null_with_a_warning(packs, name, content):
    include(packs, name)
    packs.write(f"{FOLDER}/{name}", content)
    assert packs.variant().launch.context_template is None
    assert packs.warnings == [f"{FILE}:{APPENDED_LINE}:22: !include '{name}' is empty, and counts as null"]


def test_a_problem_in_an_include_is_placed_there(packs):
    include(packs, "a.json")
    packs.write(f"{FOLDER}/a.json", '{\n  "x": "{{ input.amount }}"\n}')
    assert packs.refusal().startswith(f"{FOLDER}/a.json:2:8: ")


def test_includes_cannot_explode(packs):
    packs.write(f"{FOLDER}/0.yaml", "x")
    for level in range(1, 12):
        packs.write(f"{FOLDER}/{level}.yaml", "".join(f"k{n}: !include {level - 1}.yaml\n" for n in range(14)))
    include(packs, "11.yaml")
    assert REF in packs.snapshot.refusals
    assert "larger than the limit" in packs.errors[0]


def test_a_chain_of_includes_has_a_limit(packs):
    for level in range(30):
        packs.write(f"{FOLDER}/{level}.yaml", f"!include {level + 1}.yaml")
    include(packs, "0.yaml")
    assert "limit of 16 includes" in packs.refusal()


def test_mending_any_file_of_a_cycle_ends_it(packs):
    include(packs, "a.yaml")
    for name, target in ("ab", "bc", "ca"):
        packs.write(f"{FOLDER}/{name}.yaml", f"{name}: !include {target}.yaml")
    assert "makes a cycle" in packs.refusal()
    packs.write(f"{FOLDER}/b.yaml", "b: 1")
    assert packs.variant().launch.context_template == {"a": {"b": 1}}


def mount(folder, generation):
    """Lays a folder out as Kubernetes mounts a ConfigMap."""
    names = [entry.name for entry in folder.iterdir()]
    (folder / generation).mkdir()
    for name in names:
        (folder / name).rename(folder / generation / name)
        (folder / name).symlink_to(f"..data/{name}")
    (folder / "..data").symlink_to(generation)


@pytest.mark.parametrize("level", ["", "p", "p/scenarios", "p/scenarios/s", FOLDER])
def test_config_map_mounts_load_and_update(packs, level):
    packs.write("_shared/a.yaml", "x: 1")
    include(packs, "../../../../_shared/a.yaml")
    folder = packs.root / level
    mount(folder, "..2027_01")
    assert list(packs.snapshot.scenarios) == [REF]
    assert packs.variant().launch.context_template == {"x": 1}
    assert packs.loader.load().problems == []

    shutil.copytree(folder / "..2027_01", folder / "..2027_02")
    (folder / "..2027_02" / (packs.root / FILE).relative_to(folder)).write_text(SCENARIO.replace("1000", "2000"))
    (folder / "..next").symlink_to("..2027_02")
    (folder / "..next").replace(folder / "..data")
    assert packs.variant().launch.ttl_ms == 2000
