"""The real outside parts that tests run against. Each skips, and says why, where it is not installed."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.waiting import free_port, listening, until

REPOSITORY = Path(__file__).parents[2]


def program(name, why):
    return shutil.which(name) or pytest.skip(f"needs {name} on the PATH ({why})")


class Server:
    """A child process that listens on a loopback port, and can be killed and started again on it."""

    def __init__(self, command, port, log, env=None, cwd=None):
        self.command, self.port, self.log, self.env, self.cwd = command, port, log, env or {}, cwd
        self.address = f"127.0.0.1:{port}"
        self.url = f"http://{self.address}"
        self.process = None

    def start(self):
        inherited = {name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ}
        with open(self.log, "ab") as log:
            self.process = subprocess.Popen(
                self.command, env=inherited | self.env, cwd=self.cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        until(lambda: listening(self.port) or self.process.poll() is not None, 60, f"{self.command} to listen")
        assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


def real_runtime(folder, **env):
    """The Rust runtime, not yet started, on its file backend in `folder`. Keywords are its environment."""
    binary = os.environ.get("MACP_TEST_BINARY") or program("macp-runtime", "the Rust MACP runtime")
    port = free_port()
    defaults = {
        "MACP_BIND_ADDR": f"127.0.0.1:{port}",
        "MACP_ALLOW_INSECURE": "1",
        "MACP_DATA_DIR": str(folder / "runtime-data"),
        "MACP_SHUTDOWN_DRAIN_SECS": "1",
        "MACP_SESSION_START_LIMIT_PER_MINUTE": "1000000",
        "MACP_MESSAGE_LIMIT_PER_MINUTE": "10000000",
    }
    settings = {name: value for name, value in (defaults | env).items() if value is not None}
    return Server([binary], port, folder / "runtime.log", settings, folder)


@pytest.fixture
def redis_server(tmp_path):
    port = free_port()
    command = [program("redis-server", "a real Redis"), "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with Server(command, port, tmp_path / "redis.log", cwd=tmp_path) as server:
        server.url = f"redis://{server.address}"
        yield server


@pytest.fixture(scope="session")
def reference():
    """Other projects' data files: the playground's packs and recordings, and the MACP conformance fixtures."""
    folder = os.environ.get("MOOT_REFERENCE_DIR") or pytest.skip("needs MOOT_REFERENCE_DIR (other projects' data)")
    return Path(folder).resolve()
