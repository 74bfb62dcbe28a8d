"""The checks of this installation, which contact nothing."""

import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from moot_catalog.loader import Loader
from moot_catalog.roots import require_packs_folder
from moot_catalog.settings import CatalogSettings
from moot_cli.doctor_findings import Finding
from moot_compiler.settings import CompilerSettings
from moot_hosting.settings import HostingSettings
from moot_shared.contracts.snapshot import Problem
from moot_shared.errors import MootError, slip_for

_DISTRIBUTIONS = {"langchain": "langchain-core", "langgraph": "langgraph", "crewai": "crewai"}
_NEWEST_PYTHON = (3, 13)
_LOW_BYTES = 100 * 1024 * 1024


def check_python() -> Finding:
    detail = f"Moot {version('macp-moot')} on Python {platform.python_version()}, {sys.executable}"
    if sys.version_info[:2] > _NEWEST_PYTHON:
        return Finding("python", "warning", detail, "CrewAI does not run on it: use Python 3.11, 3.12 or 3.13.")
    return Finding("python", "ok", detail)


def check_names(env: Mapping[str, str]) -> Iterator[Finding]:
    """A misspelt variable is simply not read, which nothing else would tell."""
    kinds = (CatalogSettings, CompilerSettings, HostingSettings)
    known = {name.upper() for kind in kinds for name in kind.__struct_fields__} | {"MOOT_URL", "MOOT_API_KEY"}
    for name in sorted(env.keys() - known):
        if (meant := slip_for(name, known)) and name.isupper() and not env.get(meant):
            yield Finding("settings", "warning", f"{name} is set, but is no setting", f"Did you mean {meant}?")


def check_packs(root: Path) -> Iterator[Finding]:
    try:
        require_packs_folder(root)
    except MootError as error:
        yield Finding("packs", "wrong", error.message, "Name the folder of packs with --packs or PACKS_DIR.")
        return
    catalog = Loader(root).load()
    yield judge_packs(len(catalog.snapshot.scenarios), catalog.problems, str(root))
    yield _check_frameworks({agent.imports for agent in catalog.snapshot.agents.values()})


def judge_packs(scenarios: int, problems: list[Problem], where: str) -> Finding:
    advice = "`moot validate` shows every problem."
    if errors := [problem for problem in problems if problem.severity == "error"]:
        return Finding("packs", "wrong", f"errors in {where}: {len(errors)}, the first at {errors[0]}", advice)
    if problems:
        return Finding("packs", "warning", f"warnings in {where}: {len(problems)}, the first at {problems[0]}", advice)
    if not scenarios:
        return Finding("packs", "warning", f"no scenario in {where}", "Make one with `moot new PACK/SCENARIO`.")
    return Finding("packs", "ok", f"scenarios in {where}: {scenarios}")


def _check_frameworks(needed: set[str]) -> Finding:
    installed, missing = [], []
    for framework, distribution in _DISTRIBUTIONS.items():
        try:
            installed.append(f"{framework} {version(distribution)}")
        except PackageNotFoundError:
            missing += [framework] if framework in needed else []
    if missing:
        detail = f"some agents in the packs cannot run without {', '.join(missing)}"
        return Finding("frameworks", "warning", detail, f"Run: pip install 'macp-moot[{','.join(missing)}]'")
    return Finding("frameworks", "ok", ", ".join(installed) or "none is installed, and the packs need none")


def check_data_folder(folder: Path) -> Finding:
    advice = "Choose another with --data-dir or MOOT_DATA_DIR."
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return Finding("data folder", "wrong", f"cannot write in {folder}: {error.strerror}", advice)
    free = shutil.disk_usage(folder).free
    detail = f"{folder}, with {free // 2**20:,} MiB free"
    if free < _LOW_BYTES:
        return Finding("data folder", "warning", detail, f"Make room. {advice}")
    return Finding("data folder", "ok", detail)
