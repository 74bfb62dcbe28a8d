"""A packs folder, as `moot new` reads it and adds to it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import moot_catalog
from moot_catalog.documents import DATA_SUFFIXES, Documents
from moot_catalog.loader import Loader
from moot_catalog.nodes import Report
from moot_catalog.roots import built_in_packs, require_packs_folder
from moot_catalog.tree import File, Location, Tree
from moot_cli.scaffold.names import refusal
from moot_shared.contracts.snapshot import ScenarioRef
from moot_shared.versions import precedence

Files = dict[Location, File]


class PacksFolder:
    """What the folder held when this was made. It need not exist yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.root = Location(os.path.abspath(path))
        self.documents = Documents(Tree())
        self.catalog = Loader(path).load()
        self.snapshot = self.catalog.snapshot
        self.refs = [ScenarioRef.parse(ref) for ref in (*self.snapshot.scenarios, *self.snapshot.refusals)]

    def pack(self, slug: str) -> Location:
        """The folder of this pack, which is usually named for it."""
        named = self.root / slug
        for folder in (named, *self.documents.folders(self.root, Report())):
            if not folder.name.startswith("_") and self._slug_of(folder) == slug:
                return folder
        if other := self._slug_of(named):
            raise refusal(f"{shown(named)} holds the pack '{other}'; use that name, or another one")
        return named

    def has_pack(self, slug: str) -> bool:
        return self.documents.load_named(self.pack(slug), "pack", Report()) is not None

    def version_folder(self, ref: ScenarioRef) -> Location:
        return self.pack(ref.pack) / "scenarios" / ref.scenario / ref.version

    def versions(self, pack: str, scenario: str | None) -> list[ScenarioRef]:
        """Broken ones too, newest first."""
        found = [ref for ref in self.refs if ref[:2] == (pack, scenario)]
        return sorted(found, key=lambda ref: precedence(ref.version), reverse=True)

    def policy_files(self, owner: Location) -> dict[str, Location]:
        """By policy_id. The owner is a pack's folder, or _shared."""
        files = self.documents.files(owner / "policies", DATA_SUFFIXES, Report())
        return {self.documents.load(file, Report()).get("policy_id").string: file for file in files}

    def _slug_of(self, folder: Location) -> str | None:
        root = self.documents.load_named(folder, "pack", Report())
        return root.get("metadata", "slug").string if root else None


def shown(location: Location) -> str:
    path = Path(location.path)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def destination(option: str | None, env: Mapping[str, str]) -> Path:
    """Unlike the commands that read packs, this one never falls back on the built-in ones."""
    named = option or env.get("PACKS_DIR")
    path = Path(os.path.abspath(named or "packs"))
    if not named and not path.exists():
        here = Path.cwd()
        holders = [folder.parent for folder in (here, *here.parents) if any(folder.glob("pack.y*ml"))]
        if holder := here if any(here.glob("*/pack.y*ml")) else next(iter(holders), None):
            raise refusal(f"you are inside the packs folder {holder}; name it with --packs, or leave it first")
    if os.path.lexists(path):
        require_packs_folder(path)
    built_in = built_in_packs().resolve()
    installed = built_in.is_relative_to(Path(moot_catalog.__file__).resolve().parent)
    in_checkout = not installed and Path.cwd().is_relative_to(built_in.parent)
    if path.resolve().is_relative_to(built_in) and not (in_checkout and path.resolve() == built_in):
        raise refusal(f"{path} holds Moot's built-in packs; name a folder of your own with --packs")
    return path


@contextmanager
def created(files: Files) -> Iterator[None]:
    """Writes the files, none of which may exist. A failure, here or in the block, takes back all that was made."""
    for location in files:
        if os.path.lexists(location.path):
            raise refusal(f"{shown(location)} exists already, and nothing is overwritten; choose another name")
        if not Path(os.path.realpath(location.path)).is_relative_to(os.path.realpath(location.root)):
            raise refusal(f"{shown(location)} is behind a link that leads outside the packs folder")
    with ExitStack() as undo:
        for location, file in files.items():
            try:
                _create(Path(location.path), file, undo)
            except OSError as error:
                raise refusal(f"cannot write {shown(location)}: {error.strerror}; nothing was made") from error
        yield
        undo.pop_all()


def _create(path: Path, file: File, undo: ExitStack) -> None:
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir()
            undo.callback(_remove_if_empty, folder)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if file.executable else 0o666), "wb") as stream:
        undo.callback(path.unlink)
        stream.write(file.content)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):  # somebody else has put a file in it meanwhile
        folder.rmdir()
