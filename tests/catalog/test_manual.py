import re

from moot_catalog import limits
from moot_catalog.loader import Loader
from tests.support.parts import REPOSITORY

PAGE = (REPOSITORY / "docs/packs.md").read_text()


def test_the_manuals_examples_make_a_sound_pack(packs):
    (packs.root / "p").rename(packs.root / "_unused")
    for content, name in re.findall(r"```yaml\n(# (\S+)\n.*?)```", PAGE, re.DOTALL):
        packs.write(name, content)
    packs.write("refunds/agents/limit-agent/agent.py", "def assess(ctx): ...\n")
    catalog = Loader(packs.root).load()
    assert catalog.problems == []
    assert catalog.snapshot.scenarios["refunds/large-refund@1.0.0"].variants["strict"].policy


def test_the_manual_states_every_limit():
    stated = re.findall(r"\d[\d,]*", PAGE.partition("## Limits")[2])
    assert {f"{value:,}" for name, value in vars(limits).items() if name.isupper()} == set(stated)
