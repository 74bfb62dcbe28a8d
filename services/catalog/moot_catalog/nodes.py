"""JSON values that know where they were written, and the problems that are found in them."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec

from moot_shared.contracts.snapshot import Problem

BROKEN = object()  # stands for a value whose problem is already reported


class Node(msgspec.Struct, gc=False):
    """The value is a scalar, a list of nodes, a dict of nodes or BROKEN. Aliases and includes share nodes."""

    value: Any
    path: str
    line: int = 1
    column: int = 1
    text: str | None = None  # a scalar as it was typed
    keys: dict[str, "Node"] | None = None
    size: int = 0  # written out in full
    height: int = 0

    def get(self, *steps: str | int) -> "Node":
        """The node below this one, or else a null that is placed as near to it as the file goes."""
        node = self
        for step in steps:
            if isinstance(node.value, dict) and str(step) in node.value:
                node = node.value[str(step)]
            elif isinstance(node.value, list) and str(step).isdecimal() and int(step) < len(node.value):
                node = node.value[int(step)]
            else:
                return node.holding(None)
        return node

    def holding(self, value: object) -> "Node":
        return Node(value, self.path, self.line, self.column)

    @property
    def string(self) -> str:
        """What a string field makes of it; empty where it is no scalar or null."""
        return "" if self.value is None or self.value is BROKEN else self.text or ""

    @property
    def items(self) -> list["Node"]:
        return self.value if isinstance(self.value, list) else []

    @property
    def fields(self) -> dict[str, "Node"]:
        return self.value if isinstance(self.value, dict) else {}

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            if node.text is None:
                pending += node.items or node.fields.values()

    def overlaid(self, override: "Node") -> "Node":
        """Mappings merge key by key. Anything else, null included, replaces what was there."""
        if not (isinstance(self.value, dict) and isinstance(override.value, dict)):
            return override
        merged = self.holding(self.value | {key: self.get(key).overlaid(node) for key, node in override.value.items()})
        merged.keys = (self.keys or {}) | (override.keys or {})
        return merged


class Flagged(Problem, frozen=True):
    """An error that keeps nothing out of the catalog: it fails a run, or lies in a file that no launch reads."""


class Report:
    """Collects problems, each once, so that one pass finds them all."""

    def __init__(self, problems: Iterable[Problem] = ()) -> None:
        self._problems = dict.fromkeys(problems)

    def __iter__(self) -> Iterator[Problem]:
        return iter(self._problems)

    def extend(self, problems: Iterable[Problem]) -> None:
        self._problems.update(dict.fromkeys(problems))

    def error(self, at: Node, message: str) -> None:
        self._problems[problem("error", at, message)] = None

    def warn(self, at: Node, message: str) -> None:
        self._problems[problem("warning", at, message)] = None

    def flag(self, at: Node, message: str) -> None:
        self._problems[Flagged("error", at.path, message, at.line, at.column)] = None

    def as_flags(self) -> "Report":
        errors = set(self.errors)
        return Report(Flagged(*msgspec.structs.astuple(found)) if found in errors else found for found in self)

    @property
    def errors(self) -> list[Problem]:
        """Those that keep a file out."""
        return [found for found in self._problems if found.severity == "error" and not isinstance(found, Flagged)]


def problem(severity: Literal["error", "warning"], at: Node, message: str) -> Problem:
    return Problem(severity, at.path, message, at.line, at.column)


def start_of(location: object) -> Node:
    """Where to put a problem with a whole file or folder."""
    return Node(BROKEN, str(location))


def quoted(text: str) -> str:
    """An author's text, short and without control characters, for use in a message."""
    return repr(text if len(text) <= 120 else text[:120] + "...")
