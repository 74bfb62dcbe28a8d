"""Which folder the packs are read from."""

from pathlib import Path

from moot_shared.errors import Code, MootError


def built_in_packs() -> Path:
    package = Path(__file__).parent
    return package / "packs" if (package / "packs").is_dir() else package.parents[2] / "packs"


def default_packs() -> Path:
    """./packs where it holds a pack, even a broken one, else the built-in packs."""
    local = Path("packs").absolute()
    return local if any(local.glob("*/pack.y*ml")) or any(local.glob("*/scenarios")) else built_in_packs()


def enclosing_packs() -> Path | None:
    """The packs folder that the working directory is, or lies within."""
    here = Path.cwd()
    if any(here.glob("*/pack.y*ml")):
        return here
    return next((folder.parent for folder in (here, *here.parents) if any(folder.glob("pack.y*ml"))), None)


def require_packs_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise MootError(Code.INVALID_CONFIG, f"PACKS_DIR is {folder}, which is not a folder")
    if any(folder.glob("pack.y*ml")):
        raise MootError(Code.INVALID_CONFIG, f"PACKS_DIR is {folder}, which is one pack; name the folder that holds it")
