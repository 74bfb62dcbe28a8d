"""How a command finds a live `moot up` that would do exactly what a stack of its own would do."""

import fcntl
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from moot_catalog.settings import CatalogSettings
from moot_compiler.settings import CompilerSettings
from moot_hosting.settings import HostingSettings
from moot_shared.contracts.wire import digest
from moot_shared.settings import Settings

# What a stack fills in for itself. The real runtime's address, where there is one, counts among the MACP_ variables.
_WIRING = {
    "HOST": "127.0.0.1",
    "PORT": "1",
    "CATALOG_URL": "http://127.0.0.1:1",
    "COMPILER_URL": "http://127.0.0.1:1",
    "MACP_RUNTIME_ADDRESS": "127.0.0.1:1",
}
_NO_BEARING_ON_RUNS = {*Settings.__struct_fields__, "moot_warm"}


@contextmanager
def announced(env: Mapping[str, str], url: str) -> Iterator[None]:
    """The lock on the note is the proof of life: unlike a pid or a port, it cannot pass to another program."""
    folder, fingerprint = _identify(env)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    note = folder / f"{fingerprint}.{os.getpid()}.url"
    draft = note.with_suffix(".draft")
    with draft.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        print(url, file=file, flush=True)
        draft.replace(note)
        try:
            yield
        finally:
            note.unlink(missing_ok=True)


def find(env: Mapping[str, str]) -> str | None:
    folder, fingerprint = _identify(env)
    for note in folder.glob(f"{fingerprint}.*.url"):
        try:
            with note.open() as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return file.read().strip()
            note.unlink()
        except FileNotFoundError:
            continue  # withdrawn since the folder was listed
    return None


def _identify(env: Mapping[str, str]) -> tuple[Path, str]:
    """The folder for notes, and a digest of the installation, the packs folder and every setting that shapes a run."""
    wired = {**env, **_WIRING}
    hosting = HostingSettings.from_env(wired)
    settings = [
        {name: value for name, value in msgspec.structs.asdict(part).items() if name not in _NO_BEARING_ON_RUNS}
        for part in (CatalogSettings.from_env(wired), CompilerSettings.from_env(wired), hosting)
    ]
    passed_on = {name: env[name] for name in env if name.startswith("MACP_") or name in hosting.moot_agent_env}
    plain = msgspec.to_builtins([sys.prefix, settings, passed_on], enc_hook=os.path.realpath)
    return hosting.moot_data_dir / "stacks", digest(plain)[:16]
