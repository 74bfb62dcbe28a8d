"""Which of the hosting processes that share a data folder are alive.

Each holds a lock on a scratch folder of its own. The kernel drops the lock however the process ends, so there is no
heartbeat to miss and no process id to mistake.
"""

import fcntl
import os
import shutil
import uuid
from pathlib import Path


class Presence:
    def __init__(self, root: Path) -> None:
        self.owner = uuid.uuid4().hex[:12]
        self.folder = root / self.owner
        root.mkdir(mode=0o700, exist_ok=True)
        draft = root / f".{self.owner}"  # hidden until it is locked, so that nobody sweeps it
        draft.mkdir(mode=0o700)
        self._lock = os.open(draft, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        draft.rename(self.folder)

    def is_alive(self, owner: str) -> bool:
        try:
            probe = os.open(self.folder.with_name(owner), os.O_RDONLY)
        except FileNotFoundError:
            return False
        try:
            fcntl.flock(probe, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(probe)
        return False

    def sweep(self) -> None:
        """Remove what dead processes left, token files included."""
        for folder in self.folder.parent.glob("[!.]*"):
            if not self.is_alive(folder.name):
                shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        os.close(self._lock)
