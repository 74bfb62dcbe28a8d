"""The playground's agent manifests, `agents/manifests/*.json` beside the packs folder, as `command` agents."""

import os
import posixpath
from typing import NamedTuple

from moot_catalog.agents import BundledAgent, bundle_code, bundled, check_env
from moot_catalog.decoding import decode
from moot_catalog.documents import Documents
from moot_catalog.formats import ManifestFile
from moot_catalog.naming import rivals
from moot_catalog.nodes import Node, Report, quoted
from moot_catalog.tree import Location
from moot_shared.contracts.agent import ENTRYPOINT_VARIABLE, Agent
from moot_shared.contracts.snapshot import Problem
from moot_shared.contracts.wire import digest

MANIFESTS = "agents/manifests"

# The playground's own four agents, each of which has a built-in namesake.
_STOCK_WORKERS = {
    "fraud-agent": "agents/langgraph_worker/main.py",
    "growth-agent": "agents/langchain_worker/main.py",
    "compliance-agent": "agents/crewai_worker/main.py",
    "risk-agent": "src/example-agents/runtime/risk-decider.worker.ts",
}
_NOT_CODE = frozenset({"manifests", "node_modules", "venv"})  # a manifest's `env` is for its own agent alone


class Interpreters(NamedTuple):
    """What runs a worker whose manifest names nothing."""

    python: str = "python3"
    node: str = "node"


class _Reading(NamedTuple):
    refs: list[str]
    at: Node
    agent: BundledAgent | None  # None, with no error, where the built-in namesake serves
    report: Report


def read_manifests(
    documents: Documents, project: Location, interpreters: Interpreters, report: Report
) -> dict[str, BundledAgent | Problem]:
    """`project` is the folder that holds the packs folder, which the playground has as its working directory."""
    files = documents.files(project / MANIFESTS, (".json",), report)
    readings = {file: documents.tree.remember(_read, documents, project, file, interpreters) for file in files}
    losers = rivals("agent", [(reading.refs[0], file, reading.at) for file, reading in readings.items()])
    agents: dict[str, BundledAgent | Problem] = {}
    for file, reading in readings.items():
        notes = Report([*reading.report, *losers.get(file, ())])
        report.extend(notes)
        for ref in reading.refs:
            if notes.errors:
                agents.setdefault(ref, notes.errors[0])
            elif reading.agent:
                agents[ref] = reading.agent
    return agents


def _read(documents: Documents, project: Location, file: Location, interpreters: Interpreters) -> _Reading:
    report = Report()
    root = documents.load(file, report)
    manifest = decode(root, ManifestFile, report)
    check_env(root.get("host", "env"), report)
    agent = _agent(documents, project, manifest, root, interpreters, report) if manifest else None
    return _Reading(documents.names.of(file, root.get("id"), "id"), root.get("id"), agent, report)


def _agent(
    documents: Documents,
    project: Location,
    manifest: ManifestFile,
    root: Node,
    interpreters: Interpreters,
    report: Report,
) -> BundledAgent | None:
    kind, value, host = manifest.entrypoint.type, manifest.entrypoint.value, manifest.host
    at = root.get("entrypoint", "value")
    cwd = _within(project, ".", host.cwd)
    if cwd is None:
        report.error(root.get("host", "cwd"), "host.cwd must be inside the folder that holds the packs folder")
        return None
    imports = [_within(project, cwd, entry) for entry in host.env.get("PYTHONPATH", "").split(":") if entry]
    if kind == "python_module":  # one that is not here may be installed
        package = value.partition(".")[0]
        needed, arguments = [_within(project, cwd, package), _within(project, cwd, f"{package}.py")], ["-m", value]
    else:
        worker = _within(project, cwd, _compiled(value) if kind == "node_file" else value)
        present = worker is not None and _is_folder(documents, project, worker) is not None
        if _STOCK_WORKERS.get(manifest.id) == value and (kind == "node_file" or not present):
            why = "needs the playground's Node build" if kind == "node_file" else "is not here"
            report.warn(at, f"{value} {why}, so the built-in {manifest.id} serves; delete the manifest to say so")
            return None
        if worker is None or not present:
            report.error(at, f"{quoted(worker or value)} is not in the folder that holds the packs folder")
            return None
        needed, arguments = [worker], [posixpath.relpath(f"/{worker}", f"/{cwd}")]

    env = {**host.env, ENTRYPOINT_VARIABLE: value}
    if kind == "node_file":
        program = _program(project, cwd, host.node) if host.node else _program(project, ".", interpreters.node)
        needed.append("package.json")  # it says whether .js files are ES modules
        if _is_folder(documents, project, "node_modules"):
            env.setdefault("NODE_PATH", (project / "node_modules").path)
    else:
        program = _program(project, cwd, host.python) if host.python else _program(project, ".", interpreters.python)
    code = _code(documents, project, [path for path in (cwd, *needed, *imports) if path and path != "."])
    bundle = bundle_code(documents, project, code, report, leave_out=_NOT_CODE)
    agent = Agent(
        ref=manifest.id,
        name=manifest.name,
        role=manifest.id.removesuffix("-agent") if manifest.id in _STOCK_WORKERS else manifest.macp.role,
        description=manifest.description,
        tags=manifest.macp.capabilities,
        framework=manifest.framework,
        command=[program, *arguments, *host.args],
        cwd=None if cwd == "." else cwd,
        env=env,
        bundle=digest(bundle),
    )
    return bundled(agent, bundle)


def _within(project: Location, start: str, path: str) -> str | None:
    """The path from the project's folder, or None where it leads outside."""
    relative = posixpath.relpath(posixpath.join(project.root, start, path), project.root)
    return None if relative.partition("/")[0] == ".." else relative


def _compiled(path: str) -> str:
    """The playground runs a TypeScript worker from the output of its build."""
    is_source = path.startswith("src/") and path.endswith(".ts")
    return f"dist/{path.removeprefix('src/').removesuffix('.ts')}.js" if is_source else path


def _program(project: Location, start: str, name: str) -> str:
    """An interpreter does not travel with the code, so a relative path to one is fixed here."""
    return os.path.normpath(os.path.join(project.root, start, name)) if "/" in name else name


def _is_folder(documents: Documents, project: Location, path: str) -> bool | None:
    """None where nothing is there."""
    parent, name = posixpath.split(path)
    return documents.entries(project / parent if parent else project, Report()).get(name)


def _code(documents: Documents, project: Location, needed: list[str]) -> dict[str, bool]:
    """The project's entries that travel: all of a folder with a needed path, and the like of a needed source file."""
    tops = {path.partition("/")[0] for path in needed if _is_folder(documents, project, path) is not None}
    suffixes = tuple(suffix for suffix in (".py", ".js", ".mjs", ".cjs") if any(top.endswith(suffix) for top in tops))
    entries = documents.entries(project, Report())
    return {name: is_folder for name, is_folder in entries.items() if name in tops or name.endswith(suffixes)}
