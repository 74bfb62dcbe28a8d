import os
import tempfile
from pathlib import Path

import msgspec
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from moot_catalog import tree
from moot_catalog.loader import Loader
from moot_catalog.publication import Publication
from moot_shared.contracts.snapshot import Snapshot
from tests.catalog.packs import (
    FILE,
    FOLDER,
    REF,
    SCENARIO,
    Packs,
    agent_file,
    pack_file,
    policy_file,
    template_file,
    with_launch,
)
from tests.support.waiting import until


def test_an_edit_redoes_only_its_own_scenario(packs):
    packs.write("p/scenarios/other/1.0.0/scenario.yaml", SCENARIO)
    before = packs.loader.load()
    packs.write(FILE, SCENARIO)
    assert packs.loader.load() is before
    packs.edit("Sample", "Edited")
    assert packs.snapshot.scenarios[REF].name == "Edited"
    assert packs.snapshot.scenarios["p/other@1.0.0"] is before.snapshot.scenarios["p/other@1.0.0"]


def test_an_unchanged_tree_is_not_read(packs, monkeypatch):
    opened = []
    monkeypatch.setattr(tree, "open", lambda *given: opened.append(given) or open(*given), raising=False)  # noqa: SIM115
    first = packs.loader.load()
    assert opened

    def loads_without_reading():
        opened.clear()
        return packs.loader.load() is first and not opened

    until(loads_without_reading)


def test_an_edit_that_keeps_size_and_mtime_is_seen(packs):
    before = (packs.root / FILE).stat()
    until(lambda: tree._is_settled(tree._stamp(str(packs.root / FILE)), tree.time.time_ns()))
    packs.loader.load()
    packs.edit("1000", "2000")
    os.utime(packs.root / FILE, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert packs.variant().launch.ttl_ms == 2000


def test_edits_within_one_tick_of_a_coarse_clock_are_seen(packs, monkeypatch):
    second = tree.time.time_ns() // 10**9 * 10**9
    monkeypatch.setattr(tree, "_stamp", lambda path: (second, second, 1, 1))
    for ttl in (2000, 3000):
        packs.edit("1000", str(ttl))
        assert packs.variant().launch.ttl_ms == ttl


def test_a_broken_edit_keeps_the_last_good_copy_until_it_is_mended(packs):
    packs.template("t", "defaults: {amount: 7}")
    assert packs.variant().stale is None
    for broken in ("spec: [", SCENARIO.replace("agentRef: judge", "agentRef: gone")):
        packs.write(FILE, broken)
        assert [packs.variant().stale] == [packs.variant("t").stale] == packs.errors
        assert packs.variant("t").defaults == {"amount": 7}
    packs.write(FILE, SCENARIO)
    assert (packs.errors, packs.variant().stale) == ([], None)


def test_a_broken_template_alone_is_stale(packs):
    packs.template("t", "defaults: {amount: 7}")
    packs.loader.load()
    packs.template("t", "defaults: {")
    assert (packs.variant("t").defaults, [packs.variant("t").stale]) == ({"amount": 7}, packs.errors)
    assert packs.variant().stale is None


def test_a_last_good_copy_keeps_its_own_agent_and_policy(packs):
    packs.write(FILE, with_launch("policyVersion: mine"))
    packs.write("p/policies/mine.yaml", policy_file("mine"))
    packs.write("p/agents/judge/agent.yaml", agent_file("Mine"))
    packs.write("p/agents/judge/agent.py", "old")
    packs.loader.load()
    packs.write("p/agents/judge/agent.py", "new")
    packs.write("p/policies/mine.yaml", "rules: {")
    variant = packs.variant()
    assert variant.stale.startswith("p/policies/mine.yaml:")
    assert packs.snapshot.policies[variant.policy].rules == {"voting": {"algorithm": "majority"}}
    assert packs.snapshot.bundles[packs.agent("judge").bundle].files["agent.py"] == b"old"


def test_an_emptied_policy_file_still_answers_to_its_id(packs):
    packs.write(FILE, with_launch("policyVersion: mine"))
    packs.write("_shared/policies/mine.yaml", policy_file("mine", "{}"))
    packs.write("p/policies/strict.yaml", policy_file("mine"))
    packs.loader.load()
    packs.write("p/policies/strict.yaml", "")
    assert packs.snapshot.policies[packs.variant().policy].rules == {"voting": {"algorithm": "majority"}}
    assert packs.variant().stale


def test_a_broken_pack_file_keeps_the_pack(packs):
    packs.loader.load()
    packs.write("p/pack.yaml", "metadata: [")
    assert len(packs.errors) == 1
    assert list(packs.snapshot.scenarios) == [REF]


def test_a_deleted_scenario_has_no_last_good_copy(packs):
    packs.loader.load()
    (packs.root / FILE).unlink()
    assert packs.snapshot.scenarios == {}
    packs.write(FILE, "")
    assert "the file is empty" in packs.refusal()


CONTENTS = {
    "p/pack.yaml": [pack_file("p"), pack_file("renamed")],
    FILE: [SCENARIO, with_launch("policyVersion: mine\ncontextTemplate: !include ../../../../_shared/a.yaml")],
    f"{FOLDER}/templates/t.yaml": [template_file("t"), template_file("u", "defaults: !include ../d.json")],
    f"{FOLDER}/d.json": ['{"amount": 1}', '{"amount": 2}'],
    "p/scenarios/s/2.0.0/scenario.yaml": [SCENARIO],
    "_shared/a.yaml": ["a: 1", "a: !include b.yaml"],
    "_shared/b.yaml": ["b: 1", "b: !include a.yaml"],
    "_shared/policies/mine.yaml": [policy_file("mine"), policy_file("mine", "{}")],
    "p/agents/judge/agent.yaml": [agent_file("One"), agent_file("Two")],
    "p/agents/judge/agent.py": ["one", "two"],
}
edits = st.sampled_from([(name, content) for name, each in CONTENTS.items() for content in (*each, "[", None)])


@settings(max_examples=40)
@given(st.lists(edits, max_size=15))
def test_after_any_edits_a_reload_equals_a_first_load(steps):
    with tempfile.TemporaryDirectory() as home:
        packs = Packs(Path(home))
        for name, content in [*((name, each[-1]) for name, each in CONTENTS.items()), ("_shared/b.yaml", ""), *steps]:
            if content is None:
                (packs.root / name).unlink(missing_ok=True)
            else:
                packs.write(name, content)
            reloaded = packs.loader.load()
        first = Loader(packs.root, packs.built_ins).load()
        assert reloaded.problems == first.problems
        if not packs.errors:
            assert Publication(reloaded).digest == Publication(first).digest


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


RICH = with_launch("policyVersion: mine\nkickoffTemplate: [{from: a, to: [b], payload: {x: '{{ inputs.amount }}'}}]")
OVERRIDES = "{defaults: {amount: 1}, overrides: {launch: {ttlMs: 5}, runtime: {kind: k}, execution: {tags: [t]}}}"
SAMPLES = {
    "p/pack.yaml": pack_file("p"),
    FILE: RICH + "  execution: {tags: [a]}\n  runtime: {kind: rust}",
    f"{FOLDER}/templates/t.yaml": template_file("t", OVERRIDES),
    "p/policies/mine.yaml": policy_file("mine"),
    "p/agents/judge/agent.yaml": agent_file("Mine", "{command: [run], env: {A: b}}"),
}


@settings(max_examples=150)
@given(st.data())
def test_any_value_in_any_place_gives_a_readable_snapshot(data):
    with tempfile.TemporaryDirectory() as home:
        packs = Packs(Path(home))
        documents = {name: yaml.safe_load(content) for name, content in SAMPLES.items()}
        spots = list(places(documents))
        holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
        holder[key] = data.draw(st.sampled_from([None, True, -1, 0.5, float("nan"), "", "{{", [], [[]], {}, {"a": {}}]))
        for name, document in documents.items():
            packs.write(name, yaml.safe_dump(document))
        snapshot = msgspec.json.decode(Publication(packs.loader.load()).snapshot, type=Snapshot)
        assert len(snapshot.scenarios) + len(snapshot.refusals) == 1
        assert packs.errors or not snapshot.refusals
