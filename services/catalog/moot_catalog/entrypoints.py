"""Whether the code that an agent names is there. The code is parsed, and never imported."""

import ast
import posixpath
from collections.abc import Iterator

from moot_catalog.agents import BundledAgent
from moot_catalog.documents import Documents
from moot_catalog.nodes import Node, Report, quoted
from moot_catalog.tree import Location
from moot_shared.errors import did_you_mean

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ANY_NAME = {"*", "__getattr__"}


def check_code(documents: Documents, folder: Location, found: BundledAgent) -> Report:
    """Only warnings, since the agent's own interpreter may have modules and syntax that this one lacks."""
    report = Report()
    if (root := documents.load_named(folder, "agent", Report())) is None:
        return report
    spec, files = root.get("spec"), found.bundle.files
    if found.agent.entrypoint:
        _check_entrypoint(spec.get("entrypoint"), folder, files, report)
    for at in (spec.get("assessor").items or spec.get("command").items)[:2]:
        path = posixpath.normpath(at.string)
        is_own = at.string.startswith("./") or (path.endswith(_SCRIPTS) and not path.startswith(("/", "-")))
        if is_own and not any(f"{name}/".startswith(f"{path}/") for name in files) and path != ".":
            advice = did_you_mean(path, files.keys() - {"agent.yaml", "agent.yml"}) or "; add it there"
            report.warn(at, f"the agent's folder has no {quoted(path)}{advice}")
    return report


def _check_entrypoint(at: Node, folder: Location, files: dict[str, bytes], report: Report) -> None:
    module, _, attributes = at.string.partition(":")
    stem, name = module.replace(".", "/"), attributes.partition(".")[0]
    path = next((path for path in (f"{stem}/__init__.py", f"{stem}.py") if path in files), None)
    if path is None:
        modules = [path.removesuffix(".py").replace("/", ".") for path in files if path.endswith(".py")]
        advice = did_you_mean(module, modules) or "; add it there, unless it is an installed module"
        report.warn(at, f"the agent's folder has no {quoted(stem + '.py')}{advice}")
        return
    try:
        names = set(_bound(ast.parse(files[path], path)))
    except SyntaxError as error:
        place = Node(None, str(folder / path), error.lineno or 1, error.offset or 1)
        report.warn(place, f"Python cannot read this: {error.msg}")
    except (ValueError, RecursionError, MemoryError) as error:
        report.warn(Node(None, str(folder / path)), f"Python cannot read this: {error}")
    else:
        if name not in names and names.isdisjoint(_ANY_NAME):
            advice = did_you_mean(name, names) or "; define it at the top level"
            report.warn(at, f"{path} has no {quoted(name)}{advice}")


def _bound(module: ast.Module) -> Iterator[str]:
    pending: list[ast.AST] = [module]
    while pending:
        node = pending.pop()
        if isinstance(node, _SCOPES):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        else:
            pending += ast.iter_child_nodes(node)
