"""The `moot` command, as a user's shell would run it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.parts import Server
from tests.support.waiting import free_port

MOOT = str(Path(sys.executable).with_name("moot"))
PACKS = Path(__file__).with_name("packs")


class Shell:
    def __init__(self, folder, program=MOOT, **env):
        self.folder, self.program = folder, program
        self.env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        self.env["PATH"] = f"{Path(program).parent}{os.pathsep}{self.env['PATH']}"  # as in an activated environment
        self.env |= {"LANG": "C.UTF-8", "MOOT_DATA_DIR": str(folder / "data"), **env}

    def __call__(self, *arguments, code=0, stdin="", **env):
        command = [self.program, *map(str, arguments)]
        done = subprocess.run(command, env=self.env | env, cwd=self.folder, input=stdin, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr or code == 3, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    @contextmanager
    def background(self, *arguments, **env):
        """Yields the process, in a group of its own as a terminal's job is, and the file that its stderr goes to."""
        log = self.folder / f"job-{free_port()}.log"
        with log.open("w") as stderr:
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": stderr}
            command = [self.program, *arguments]
            job = subprocess.Popen(command, env=self.env | env, cwd=self.folder, process_group=0, text=True, **streams)
        with job:
            try:
                yield job, log
            finally:
                job.kill()

    def server(self, *arguments, port=None, **env):
        port = port or free_port()
        command = [self.program, *arguments, "--port", str(port)]
        return Server(command, port, self.folder / f"server-{port}.log", self.env | env, self.folder)
