"""An agent's folder: its definition, and its code as a bundle."""

import re
from typing import NamedTuple

from moot_catalog.decoding import decode
from moot_catalog.documents import Documents
from moot_catalog.formats import AgentFile
from moot_catalog.limits import MAX_BUNDLE_BYTES, MAX_BUNDLE_ENTRIES, MAX_DEPTH
from moot_catalog.naming import check_matches_folder
from moot_catalog.nodes import Node, Report, quoted, start_of
from moot_catalog.tree import Location, Unreadable
from moot_shared.contracts.agent import Agent, Bundle
from moot_shared.contracts.wire import digest

_WAYS_TO_START = ("entrypoint", "assessor", "command", "coordinator")
_ENTRYPOINT = re.compile(r"[\w.-]+:[\w.]+")


class BundledAgent(NamedTuple):
    key: str  # changes with the definition and the code, so a last good copy can sit beside a newer one
    agent: Agent
    bundle: Bundle


def read_agent(documents: Documents, folder: Location) -> tuple[BundledAgent | None, Report]:
    report = Report()
    root = documents.load_named(folder, "agent", report)
    if root is None:
        report.error(start_of(folder), "the folder has no agent.yaml")
        return None, report
    file = decode(root, AgentFile, report)
    check_matches_folder(root.get("metadata", "ref"), "metadata.ref", folder.name, report)
    _check_spec(root.get("spec"), report)
    bundle = bundle_code(documents, folder, documents.entries(folder, report), report)
    if file is None or report.errors:
        return None, report
    agent = Agent(
        ref=folder.name,
        name=file.metadata.name,
        role=file.metadata.role,
        description=file.metadata.description,
        tags=file.metadata.tags,
        framework=file.spec.framework,
        entrypoint=file.spec.entrypoint,
        assessor=file.spec.assessor,
        command=file.spec.command,
        env=file.spec.env,
        bundle=digest(bundle),
    )
    return bundled(agent, bundle), report


def bundled(agent: Agent, bundle: Bundle) -> BundledAgent:
    return BundledAgent(f"{agent.ref}+{digest(agent)[:12]}", agent, bundle)


def _check_spec(spec: Node, report: Report) -> None:
    if not isinstance(spec.value, dict):
        return
    given = [way for way in _WAYS_TO_START if spec.get(way).value not in (None, False)]
    if len(given) != 1:
        found = " and ".join(given) or "none"
        report.error(spec, f"spec needs one of entrypoint, assessor, command or coordinator: true, and has {found}")
    entrypoint = spec.get("entrypoint")
    if entrypoint.string and not _ENTRYPOINT.fullmatch(entrypoint.string):
        report.error(entrypoint, f"entrypoint must be module:name, as in agent:assess, not {quoted(entrypoint.string)}")
    check_env(spec.get("env"), report)


def check_env(env: Node, report: Report) -> None:
    for name, at in (env.keys or {}).items():
        if not (name.isascii() and name.isidentifier()):
            report.error(at, f"{quoted(name)} cannot name an environment variable")


def bundle_code(
    documents: Documents,
    folder: Location,
    entries: dict[str, bool],
    report: Report,
    leave_out: frozenset[str] = frozenset(),
) -> Bundle:
    """These entries of the folder with all below them, less any folder whose name is in `leave_out`."""
    bundle = Bundle({}, [])
    size = count = 0
    pending = [folder]
    while pending:
        parent = pending.pop()
        for name, is_folder in (entries if parent == folder else documents.entries(parent, report)).items():
            if is_folder and name in leave_out:
                continue
            entry = parent / name
            path = entry.relative.removeprefix(f"{folder.relative}/")
            count += 1
            if is_folder:
                pending.append(entry)
            else:
                try:
                    file = documents.tree.read(entry, MAX_BUNDLE_BYTES)
                except Unreadable as fault:
                    report.error(start_of(entry), f"the file {fault}")
                    continue
                size += len(file.content)
                bundle.files[path] = file.content
                if file.executable:
                    bundle.executables.append(path)
            if size > MAX_BUNDLE_BYTES or count > MAX_BUNDLE_ENTRIES or path.count("/") > MAX_DEPTH:
                limits = f"{MAX_BUNDLE_BYTES:,} bytes, {MAX_BUNDLE_ENTRIES:,} files or {MAX_DEPTH} levels"
                advice = "keep dependencies and data sets outside it"
                report.error(start_of(folder), f"the agent's folder is past the limit of {limits}; {advice}")
                return bundle
    return bundle
