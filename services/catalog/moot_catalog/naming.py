"""Which file a name stands for, when files clash or cannot be read."""

import re
from collections import defaultdict
from collections.abc import Iterable

from moot_catalog.limits import MAX_FILE_BYTES
from moot_catalog.nodes import Node, Report, quoted, start_of
from moot_catalog.tree import Location, Tree, Unreadable
from moot_shared.errors import slip_for


class Names:
    """What files call themselves. A broken file must still answer to its name, or a namesake would stand in."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._last: dict[Location, str] = {}

    def of(self, file: Location, given: Node, key: str) -> list[str]:
        """The name given, or else those that the file may mean, likeliest first. `key` is a regular expression."""
        if given.string:
            self._last[file] = given.string
            return [given.string]
        return [name for name in (self._in_text(file, key), self._last.get(file)) if name] or [file.stem]

    def _in_text(self, file: Location, key: str) -> str | None:
        try:
            text = self._tree.read(file, MAX_FILE_BYTES).content.decode(errors="replace").replace("\0", "")
        except Unreadable:
            return None
        found = re.search(rf"""\b{key}["']?[ \t]*:[ \t]*["']?([\w.-]+)""", text, re.IGNORECASE)
        return found.group(1) if found else None


def check_folder_names(folder: Location, entries: dict[str, bool], expected: tuple[str, ...], report: Report) -> None:
    """A misnamed folder would otherwise be left out without a word."""
    for name in entries:
        if entries[name] and name not in expected and (meant := slip_for(name, set(expected) - entries.keys())):
            report.warn(start_of(folder / name), f"the folder is left out; did you mean {quoted(meant)}?")


def rivals(noun: str, claims: Iterable[tuple[str, Location, Node]]) -> dict[Location, Report]:
    """The claims that lose, with the reason. Of several to one name, only that of the file so named stands."""
    by_name: defaultdict[str, dict[Location, Node]] = defaultdict(dict)
    for name, location, at in claims:
        by_name[name][location] = at
    losers = {}
    for name, claimants in by_name.items():
        if len(claimants) == 1:
            continue
        named = [c for c in claimants if c.name == name] or [c for c in claimants if c.stem == name]
        for location, at in claimants.items():
            if [location] != named:
                other = next(other for other in (*named, *claimants) if other != location)
                losers[location] = Report()
                losers[location].error(at, f"{location} and {other} are both the {noun} {quoted(name)}; rename one")
    return losers


def check_matches_folder(node: Node, field: str, actual: str, report: Report) -> None:
    if node.string and node.string != actual:
        report.warn(node, f"{field} is {quoted(node.string)}, but its folder makes it {quoted(actual)}, which counts")
