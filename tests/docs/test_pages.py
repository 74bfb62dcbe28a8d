"""The commands and links of the README and the manual."""

import re
from urllib.parse import unquote

import pytest

from moot_cli.main import main
from tests.cli.shell import Shell
from tests.docs.pages import FENCE, page, typed
from tests.support.parts import REPOSITORY
from tests.support.waiting import until

PAGES = ["README.md", *sorted(str(path.relative_to(REPOSITORY)) for path in (REPOSITORY / "docs").rglob("*.md"))]


def anchors(text):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_relative_links_resolve(name):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page(name)))
    broken = []
    for link in re.findall(r"\]\((?![a-z]+:)([^)\s]+)", prose):
        file, _, anchor = unquote(link).partition("#")
        target = (REPOSITORY / name).parent / file if file else REPOSITORY / name
        if not target.exists() or (anchor and anchor not in anchors(page(target))):
            broken.append(link)
    assert broken == []


def test_the_readmes_commands_work(tmp_path):
    blocks = "".join(block for _, block in FENCE.findall(page("README.md")))
    lines = re.findall(r"^moot .*", blocks, re.MULTILINE)
    assert any(line.startswith("moot up") for line in lines)
    shell = Shell(tmp_path)
    # `moot up` never returns, so it goes first, on a free port, and the other commands use it.
    with shell.server("up") as up:
        until(lambda: "Moot is up" in up.log.read_text(), 120)
        for line in lines:
            if not line.startswith("moot up"):
                done = typed(shell, line)
                assert done.returncode == 0, f"{line}\n{done.stdout}"
                if re.search("#.*(declined|vetoes)", line):
                    assert "✗ DECLINE" in done.stdout, f"{line}\n{done.stdout}"


def test_the_manual_lists_every_command():
    assert set(re.findall(r"^\| `moot (\w+)", page("docs/cli.md"), re.MULTILINE)) == set(main.commands)


def test_the_manuals_examples_of_moot_new_make_sound_packs(tmp_path):
    section = page("docs/cli.md").partition("## `moot new`")[2]
    shell, lines = Shell(tmp_path), re.findall(r"^\| `(moot new [^`]*)`", section, re.MULTILINE)
    assert lines
    for line in [*lines, "moot validate --strict"]:
        done = typed(shell, line)
        assert done.returncode == 0, f"{line}\n{done.stdout}"
