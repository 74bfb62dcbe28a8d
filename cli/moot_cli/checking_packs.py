"""What the checking commands do with a packs folder. They read it themselves, and start no server."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace
from rich.text import Text

from moot_catalog.editor_schemas import editor_schemas
from moot_catalog.loader import Catalog, Loader
from moot_catalog.roots import built_in_packs, default_packs, enclosing_packs, require_packs_folder
from moot_cli import process
from moot_cli.terminal import Output, show_json, words
from moot_shared.contracts.snapshot import Problem
from moot_shared.contracts.wire import digest
from moot_shared.errors import Code, MootError

_COLOURS = {"error": "bold red", "warning": "yellow"}


def validate(packs: str | None, strict: bool, as_json: bool) -> int:
    root, catalog = _load(packs)
    errors = sum(problem.severity == "error" for problem in catalog.problems)
    warnings = len(catalog.problems) - errors
    if as_json:
        show_json(catalog.problems)
    else:
        _show(catalog.problems, root, Output())
        scenarios = _counted(len(catalog.snapshot.scenarios) + len(catalog.snapshot.refusals), "scenario")
        where = "the built-in packs" if root.resolve() == built_in_packs().resolve() else _near(root)
        found = f"{_counted(errors, 'error')}, {_counted(warnings, 'warning')}" if catalog.problems else "no problems"
        Output(stderr=True).say(words(f"Checked {scenarios} in {where}: {found}."))
    return process.BAD_INPUT if errors or (strict and warnings) else process.FINE


def write_policies(packs: str | None, folder: Path) -> None:
    """Each goes under its content id, so that files from earlier rules can stay for the sessions that use them."""
    root, catalog = _load(packs)
    if errors := [problem for problem in catalog.problems if problem.severity == "error"]:
        _show(errors, root, Output(stderr=True))
        message = "nothing was written, since a policy could be missing or stop the runtime; mend the errors above"
        raise MootError(Code.INVALID_PACK_DATA, message)
    files = {}
    for content_id, policy in catalog.snapshot.policies.items():
        readable = re.sub(r"[^A-Za-z0-9.-]+", "_", policy.policy_id).lstrip(".-")[:100]
        files[f"{readable}_{digest(content_id)[:12]}.json"] = replace(policy, policy_id=content_id)
    _write(folder, files)
    advice = "Start the runtime with MACP_POLICIES_DIR set to that folder."
    Output(stderr=True).say(words(f"Wrote {_counted(len(files), 'policy file')} to {folder}. {advice}"))


def write_schemas(folder: Path) -> None:
    _write(folder, {f"{name}.schema.json": schema for name, schema in editor_schemas().items()})


def _load(packs: str | None) -> tuple[Path, Catalog]:
    named = packs or os.environ.get("PACKS_DIR")
    root = Path(named or default_packs())
    if not named and root == built_in_packs():  # a clean report on those would pass for one on the author's own
        root = enclosing_packs() or root
    require_packs_folder(root)
    return root, Loader(root).load()


def _show(problems: list[Problem], root: Path, out: Output) -> None:
    for problem in problems:
        path = problem.path if problem.path.startswith("<") else _near(root / problem.path)
        severity = Text(f"{problem.severity}:", _COLOURS[problem.severity])
        out.say(words(f"{path}:{problem.line}:{problem.column}:", "bold"), " ", severity, " ", words(problem.message))


def _near(path: Path) -> str:
    """As a terminal or an editor can open it from here."""
    return min(os.path.relpath(path), os.path.abspath(path), key=len)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _write(folder: Path, files: Mapping[str, object]) -> None:
    out = Output()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in sorted(files.items()):
            (folder / name).write_bytes(msgspec.json.format(msgspec.json.encode(content)) + b"\n")
            out.say(words(folder / name))
    except OSError as error:
        raise MootError(Code.INVALID_CONFIG, f"cannot write {error.filename or folder}: {error.strerror}") from error
