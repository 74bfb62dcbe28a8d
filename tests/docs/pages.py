"""Reading a page of the manual as its reader would."""

import re
import shlex
import subprocess

from tests.support.parts import REPOSITORY

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def page(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


def typed(shell, line):
    """Runs one of a page's `moot` commands, with both of its streams in one, as on a terminal."""
    program, *arguments = shlex.split(line, comments=True)
    assert program == "moot", line
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run([shell.program, *arguments], env=shell.env, cwd=shell.folder, encoding="utf-8", **streams)


def shows(shown, output):
    """Whether the output is what the page shows, where `...` stands for any lines, or for any text within one."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, output) is not None
