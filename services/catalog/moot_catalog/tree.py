"""The only access to the disk. It notes who read what, so that an edit redoes only the work that depends on it."""

import os
import posixpath
import stat
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast

T = TypeVar("T")
Stamp = tuple[int, ...] | None

_SECOND_NS = 1_000_000_000


class Location(NamedTuple):
    """A path that must stay below a root. It prints without the root, which is the server's own business."""

    root: str
    label: str = ""
    relative: str = ""

    def __truediv__(self, name: str) -> "Location":
        return Location(self.root, self.label, f"{self.relative}/{name}" if self.relative else name)

    def __str__(self) -> str:
        return self.label + self.relative or "."

    @property
    def path(self) -> str:
        return f"{self.root}/{self.relative}" if self.relative else self.root

    @property
    def name(self) -> str:
        return self.relative.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return posixpath.splitext(self.name)[0]

    def sibling(self, reference: str) -> "Location":
        """Collapses `..` as text: through a ConfigMap's links, the real parent folder is not the apparent one."""
        target = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), reference))
        relative = posixpath.relpath(target, self.root)
        if relative.partition("/")[0] == "..":
            raise Unreadable("is outside the packs folder")
        return Location(self.root, self.label, relative)


class File(NamedTuple):
    content: bytes
    executable: bool


class Unreadable(Exception):
    """Its text completes a sentence that starts with the path."""


class _Watch(NamedTuple):
    stamp: Stamp
    settled: bool  # whether any later edit is sure to change the stamp
    fingerprint: int
    look: Callable[[], Hashable]


class Tree:
    def __init__(self) -> None:
        self._watches: dict[tuple[str, Hashable], _Watch] = {}
        self._results: dict[Hashable, Any] = {}
        self._readers: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
        self._running: list[Hashable] = []
        self._real_paths: dict[str, str] = {}

    def remember(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """The result of `compute(*arguments)`, worked out again only when something that it read has changed."""
        key = (compute, *arguments)
        self._note(key)
        if key not in self._results:
            self._running.append(key)
            try:
                self._results[key] = compute(*arguments)
            finally:
                self._running.pop()
        return cast(T, self._results[key])

    def read(self, file: Location, limit: int) -> File:
        return self._observe((file.path, (file.label, limit)), lambda: self._read(file, limit))

    def entries(self, folder: Location) -> dict[str, bool]:
        """Whether each entry is a folder, by name, without dotfiles and __pycache__. A missing folder is empty."""
        return dict(self._observe((folder.path, folder.label), lambda: self._list(folder)))

    def forget_changed(self) -> None:
        """Costs one stat for each file and folder that was read."""
        self._real_paths.clear()
        for key, watch in list(self._watches.items()):
            if watch.settled and _stamp(key[0]) == watch.stamp:
                continue
            self._watches[key], _ = _look(key[0], watch.look)
            if self._watches[key].fingerprint != watch.fingerprint:
                del self._watches[key]
                self._forget(key)

    def forget_all(self) -> None:
        for store in (self._watches, self._results, self._readers, self._real_paths):
            store.clear()

    def _note(self, key: Hashable) -> None:
        if self._running:
            self._readers[key].add(self._running[-1])

    def _forget(self, key: Hashable) -> None:
        self._results.pop(key, None)
        for reader in self._readers.pop(key, ()):
            self._forget(reader)

    def _observe(self, key: tuple[str, Hashable], look: Callable[[], T]) -> T:
        self._note(key)
        watch, seen = _look(key[0], look)
        # An earlier reader may have seen other content. Its watch stays, so that the next check notices.
        self._watches.setdefault(key, watch)
        if isinstance(seen, str):
            raise Unreadable(seen)
        return seen

    def _read(self, file: Location, limit: int) -> File:
        self._confine(file)
        mode = os.stat(file.path).st_mode
        if not stat.S_ISREG(mode):
            raise Unreadable("is a folder, not a file" if stat.S_ISDIR(mode) else "is not an ordinary file")
        with open(file.path, "rb") as stream:
            if os.fstat(stream.fileno()).st_size > limit:
                raise Unreadable(f"is larger than the limit of {limit:,} bytes")
            return File(stream.read(), bool(mode & stat.S_IXUSR))

    def _list(self, folder: Location) -> tuple[tuple[str, bool], ...]:
        try:
            with os.scandir(folder.path) as scan:
                found = [(e.name, e.is_dir()) for e in scan if not e.name.startswith(".") and e.name != "__pycache__"]
        except (FileNotFoundError, NotADirectoryError):
            return ()
        self._confine(folder)
        # A name that is not UTF-8 cannot be published. With "?" in it, it alone is reported as missing.
        return tuple(sorted((name.encode(errors="replace").decode(), is_folder) for name, is_folder in found))

    def _confine(self, location: Location) -> None:
        if not f"{self._real(location.path)}/".startswith(self._real(location.root).rstrip("/") + "/"):
            raise Unreadable("is behind a link that leads outside the packs folder")

    def _real(self, path: str) -> str:
        """os.path.realpath, with one look at each folder however many files are in it."""
        if path not in self._real_paths:
            parent, name = os.path.split(path)
            plain = name and not os.path.islink(path)
            self._real_paths[path] = os.path.join(self._real(parent), name) if plain else os.path.realpath(path)
        return self._real_paths[path]


def _look(path: str, look: Callable[[], T]) -> tuple[_Watch, T | str]:
    """What is at the path, or why it cannot be read. The stamp comes first, so an edit in between is seen later."""
    now, stamp = time.time_ns(), _stamp(path)
    seen: T | str
    try:
        seen = look()
    except Unreadable as fault:
        seen = str(fault)
    except FileNotFoundError:
        seen = "does not exist"
    except OSError as error:
        seen = f"cannot be read: {error.strerror}"
    return _Watch(stamp, _is_settled(stamp, now), hash(seen), look), seen


def _stamp(path: str) -> Stamp:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino


def _is_settled(stamp: Stamp, now: int) -> bool:
    """Two edits within one tick of the file system's clock leave one stamp, so until then content is compared."""
    if stamp is None:
        return True
    tick = _SECOND_NS // 10 if stamp[0] % _SECOND_NS else 2 * _SECOND_NS
    return now - stamp[0] > tick
