"""A pack file with its includes filled in. Each included file is parsed once, however often it is named."""

from collections.abc import Iterable
from typing import NamedTuple

from moot_catalog.limits import MAX_FILE_BYTES, MAX_INCLUDE_CHAIN
from moot_catalog.naming import Names
from moot_catalog.nodes import BROKEN, Node, Report, quoted, start_of
from moot_catalog.syntax import parse
from moot_catalog.tree import Location, Tree, Unreadable
from moot_shared.contracts.snapshot import Problem

YAML_SUFFIXES = (".yaml", ".yml")
DATA_SUFFIXES = (*YAML_SUFFIXES, ".json")


class _Included(NamedTuple):
    node: Node
    problems: tuple[Problem, ...]


class _Endless(Exception):
    """Depends on where reading started, so it unwinds past the remembered includes instead of staying in one."""


class Documents:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.names = Names(tree)
        self._chain: list[Location] = []
        self._includes: dict[Location, set[Location]] = {}

    def load(self, file: Location, report: Report) -> Node:
        try:
            node = self._parse(file, report)
        except Unreadable as fault:
            report.error(start_of(file), f"the file {fault}")
            return start_of(file)
        except _Endless as endless:
            report.error(*endless.args)
            return start_of(file)
        if node.value is None:
            report.error(node, "the file is empty")
            return start_of(file)
        return node

    def load_named(self, folder: Location, stem: str, report: Report) -> Node | None:
        """The folder's `stem.yaml` or `stem.yml`, or None where it has neither."""
        entries = self.entries(folder, report)
        names = [name for name in entries if name.lower() in (f"{stem}.yaml", f"{stem}.yml")]
        if len(names) > 1:
            report.error(start_of(folder / names[1]), f"{names[0]} is in the same folder; keep one of the two")
        return self.load(folder / names[0], report) if names else None

    def entries(self, folder: Location, report: Report) -> dict[str, bool]:
        try:
            return self.tree.entries(folder)
        except Unreadable as fault:
            report.error(start_of(folder), f"the folder {fault}")
            return {}

    def folders(self, parent: Location, report: Report) -> list[Location]:
        return [parent / name for name, is_folder in self.entries(parent, report).items() if is_folder]

    def files(self, parent: Location, suffixes: tuple[str, ...], report: Report) -> list[Location]:
        return [parent / name for name in self.entries(parent, report) if name.lower().endswith(suffixes)]

    def included_from(self, files: Iterable[Location]) -> frozenset[Location]:
        """All that these files included, directly or not, when they were last loaded."""
        found: set[Location] = set()
        pending = list(files)
        while pending:
            fresh = self._includes.get(pending.pop(), set()) - found
            found |= fresh
            pending += fresh
        return frozenset(found)

    def _parse(self, file: Location, report: Report) -> Node:
        self._includes.pop(file, None)
        content = self.tree.read(file, MAX_FILE_BYTES).content
        self._chain.append(file)
        try:
            return parse(content, str(file), report, lambda at: self._include(file, at, report))
        finally:
            self._chain.pop()

    def _included(self, file: Location) -> _Included:
        report = Report()
        return _Included(self._parse(file, report), tuple(report))

    def _include(self, file: Location, at: Node, report: Report) -> Node:
        subject = f"!include {quoted(at.string)}"
        try:
            if not at.string.lower().endswith(DATA_SUFFIXES) or "\0" in at.string:
                raise Unreadable("must name a .yaml, .yml or .json file")
            target = file.sibling(at.string)
            self._includes.setdefault(file, set()).add(target)
            if target in self._chain:
                raise _Endless(at, f"{subject} makes a cycle: {' -> '.join(map(str, [*self._chain, target]))}")
            if len(self._chain) > MAX_INCLUDE_CHAIN:
                raise _Endless(at, f"{subject} is past the limit of {MAX_INCLUDE_CHAIN} includes within includes")
            node, problems = self.tree.remember(self._included, target)
        except Unreadable as fault:
            report.error(at, f"{subject} {fault}" + ("; write paths with '/'" if "\\" in at.string else ""))
            return at.holding(BROKEN)
        report.extend(problems)
        if node.value is None:
            report.warn(at, f"{subject} is empty, and counts as null")
            return at.holding(None)
        return node
