"""The tutorial, followed to the letter in an empty folder."""

import re

from tests.cli.shell import Shell
from tests.docs.pages import FENCE, page, shows, typed


def type_commands(shell, block):
    steps = [step.partition("\n")[::2] for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
    for (line, shown), (following, answer) in zip(steps, [*steps[1:], ("", "")], strict=True):
        if line != "echo $?":
            done = typed(shell, line)
            assert done.returncode == (int(answer) if following == "echo $?" else 0), f"{line}\n{done.stdout}"
            assert shows(shown, done.stdout), f"$ {line}\n{done.stdout}\nbut the page shows\n{shown}"


def replace_file(shell, block):
    path = shell.folder / block.partition("\n")[0].removeprefix("# ")
    assert path.is_file()
    path.write_text(block)


def edit_file(shell, block):
    heading, _, hunks = block.partition("\n")
    path = shell.folder / heading.removeprefix("--- ")
    for hunk in hunks.split("@@\n"):
        old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] != other) for other in "+-")
        assert path.read_text().count(old) == 1, old
        path.write_text(path.read_text().replace(old, new))


def test_the_tutorial_does_what_it_shows(tmp_path):
    (tmp_path / "empty").mkdir()
    shell = Shell(tmp_path / "empty", MOOT_DATA_DIR=str(tmp_path / "data"))
    steps = {"console": type_commands, "python": replace_file, "yaml": replace_file, "diff": edit_file}
    blocks = FENCE.findall(page("docs/tutorial.md"))
    assert {language for language, _ in blocks} == set(steps)
    for language, block in blocks:
        steps[language](shell, block)


def test_only_dots_let_a_page_differ_from_the_output():
    assert shows("a\n...\nd ...\n", "a\nb\nc\nd e\n")
    assert not shows("a\nc\n", "a\nb\nc\n")
    assert not shows("...\nb\n", "a\nb\nc\n")
    assert not shows("a.c\n", "abc\n")
