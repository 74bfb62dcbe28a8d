"""The servers that are measured, each a real process on a free loopback port."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

PACKS = Path(__file__).parents[1] / "packs"
FRAUD = "fraud/high-value-new-device@1.0.0"


class Running(NamedTuple):
    url: str
    pid: int


@contextmanager
def server(command: Sequence[str], env: Mapping[str, str] | None = None) -> Iterator[Running]:
    """The port is added as the command's last argument. Its log is written, and discarded."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    inherited = {name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ}
    nowhere = subprocess.DEVNULL
    with subprocess.Popen([*command, str(port)], env={**inherited, **(env or {})}, stderr=nowhere) as process:
        try:
            deadline = time.monotonic() + 60
            while not _listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"did not start; run it by hand to see why: {' '.join(command)} {port}")
                time.sleep(0.05)
            yield Running(f"http://127.0.0.1:{port}", process.pid)
        finally:
            process.terminate()


@contextmanager
def moot(packs: Path = PACKS, prefix: Sequence[str] = (), **env: str) -> Iterator[Running]:
    with tempfile.TemporaryDirectory() as data:
        command = [*prefix, str(Path(sys.executable).with_name("moot")), "up", "--port"]
        with server(command, {"PACKS_DIR": str(packs), "MOOT_DATA_DIR": data, **env}) as running:
            yield running


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
