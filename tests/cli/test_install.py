"""Moot as a user installs it: into a new environment, without the frameworks, and run from somewhere else."""

import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.cli.shell import Shell
from tests.support.parts import REPOSITORY, program


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *map(str, arguments)], check=True)


def wheel(folder):
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder / "dist", REPOSITORY)
    return next((folder / "dist").glob("*.whl"))


def git(folder):
    program("git", "to install from a repository")
    if not (REPOSITORY / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{REPOSITORY.as_uri()}"


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", [wheel, git])
def test_an_installed_moot_runs_its_built_in_packs(source, tmp_path):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--constraint", REPOSITORY / "constraints.txt", source(tmp_path))
    moot = Shell(tmp_path, str(venv / "bin/moot"))

    assert moot.json("run", "starter/expense-approval")["outcome"]["action"] in ("approve", "decline")
    refusal = moot("run", "fraud/high-value-new-device", code=3).stderr
    assert "pip install" in refusal
    assert "macp-moot[" in refusal
