"""docker-compose.yml under a project name of its own, and an operator's hands on its containers."""

import json
import os
import shutil
import subprocess
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import docker
import httpx
from testcontainers.compose import DockerCompose

from tests.support.parts import REPOSITORY
from tests.support.stack import Api
from tests.support.waiting import free_port

HERE = Path(__file__).parent
SERVICES = ("catalog", "compiler", "hosting")
VOTE = "drill/vote@1.0.0"
PATIENCE = 90  # seconds: only a test that fails ever waits this long


def eventually(condition, what, timeout=PATIENCE):
    """As `until`, at a pace that suits questions to Docker, and through the refusals of a part that is coming back."""
    deadline, error = time.monotonic() + timeout, None
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except httpx.HTTPError as caught:
            error = caught
        time.sleep(0.2)
    raise TimeoutError(f"gave up after {timeout} s waiting for {what}") from error


class Project(DockerCompose):
    """Sees only its own settings, so that neither the shell nor a .env can point it at someone's real stack."""

    def __init__(self, settings):
        super().__init__(REPOSITORY)
        self.name, self.settings = f"moot-test-{uuid.uuid4().hex[:8]}", settings

    @property
    def compose_command_property(self):
        inherited = {name: text for name, text in os.environ.items() if name in ("PATH", "HOME") or "DOCKER_" in name}
        variables = [f"{name}={value}" for name, value in (inherited | self.settings).items()]
        files = ["-f", str(REPOSITORY / "docker-compose.yml"), "-f", str(HERE / "probes.yml")]
        return ["env", "-i", *variables, "docker", "compose", "-p", self.name, "--env-file", os.devnull, *files]


class Deployment:
    def __init__(self, folder, tag, settings, cleanup):
        self.folder, self.board, self.packs, self._cleanup = folder, folder / "board", folder / "packs", cleanup
        self.gates = []
        self.board.mkdir()
        self.board.chmod(0o777)
        for packs in (REPOSITORY / "packs", HERE / "packs"):
            shutil.copytree(packs, self.packs, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        own = {"MOOT_TAG": tag, "MOOT_PORT": port, "PACKS_DIR": self.packs, "BOARD": self.board}
        self.project = Project(settings | own)
        self.docker = cleanup.enter_context(closing(docker.from_env(timeout=180)))
        cleanup.callback(self.compose, "down", "--volumes", "--timeout", "0")

    def compose(self, *arguments):
        command = [*self.project.docker_compose_command(), *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def up(self, *arguments):
        self.compose("up", "--detach", "--no-build", *arguments)
        self.key = self.read("catalog", "/secrets/api-key").strip()
        self.api = self.client(self.url)
        self.await_ready()

    def await_ready(self):
        for api in map(self.at, self.replicas()):
            eventually(lambda api=api: api.http.get("/readyz").is_success, "each replica to be ready")
        eventually(lambda: self.api.http.get("/packs").is_success, "the catalog")
        eventually(lambda: self.api.post("/launch/compile", VOTE).is_success, "the compiler")
        eventually(lambda: self.api.http.get("/readyz").is_success, "the front door")

    def client(self, url):
        api = Api(url, **{"x-api-key": self.key})
        self._cleanup.callback(api.http.close)
        return api

    def at(self, replica):
        """A client of that replica alone."""
        return self.client(f"http://{address(replica, 3000)}")

    def containers(self, service, stopped=False):
        labels = [f"com.docker.compose.project={self.project.name}", f"com.docker.compose.service={service}"]
        return sorted(self.docker.containers.list(stopped, filters={"label": labels}), key=lambda each: each.name)

    def container(self, service):
        return self.containers(service, stopped=True)[0]

    def replicas(self):
        return self.containers("hosting")

    def read(self, service, path):
        return inside(self.containers(service)[0], "cat", path)

    def redis(self, *command):
        password = self.read("redis", "/secrets/redis.conf").split()[1]
        return inside(self.container("redis"), "redis-cli", "-e", "--no-auth-warning", "-a", password, *command).split()

    @contextmanager
    def without(self, container, kill=False):
        """Stops it for the length of the block, then waits for the whole to work again."""
        container.kill() if kill else container.stop()
        try:
            container.wait()
            yield
        finally:
            container.start()
            self.await_ready()

    @contextmanager
    def cut_off_from_redis(self, replica):
        """Its packets vanish, as in a real partition: no connection is closed or refused."""
        network = self.docker.networks.get(f"{self.project.name}_store")
        network.disconnect(replica)
        try:
            yield
        finally:
            network.connect(replica)
            self.await_ready()

    def add_template(self, slug, members, chair="chair"):
        seats = [{"id": name, "role": "member", "agentRef": "member"} for name in members]
        seats.append({"id": chair, "role": "chair", "agentRef": "coordinator"})
        template = {
            "apiVersion": "scenarios.macp.dev/v1",
            "kind": "ScenarioTemplate",
            "metadata": {"scenarioVersion": VOTE, "slug": slug, "name": slug},
            "spec": {"overrides": {"launch": {"initiatorParticipantId": chair, "participants": seats}}},
        }
        (folder := self.packs / "drill/scenarios/vote/1.0.0/templates").mkdir(exist_ok=True)
        (folder / f"{slug}.yaml").write_text(json.dumps(template))

    def reports(self, run, participant="ann"):
        """One for each time that the agent was asked for its vote."""
        path = self.board / f"{run['runId']}.{participant}"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def owner(self, run):
        """Waits for the run's agents to be at work, and gives the replica that they are in."""
        (report,) = eventually(lambda: self.reports(run, "bob") and self.reports(run), "the agents to be at work")
        return self.docker.containers.get(report["host"])

    def new_gate(self):
        self.gates.append(self.board / uuid.uuid4().hex)
        return self.gates[-1]

    def hold(self, count=1):
        """Runs whose agents are at work until `release` is called."""
        gate = self.new_gate()
        runs = [self.api.submit(VOTE, inputs={"gate": gate.name}) for _ in range(count)]
        for run in runs:
            self.owner(run)
        return runs, gate.touch

    def await_no_agents(self):
        eventually(lambda: not any(map(leftovers, self.replicas())), "every agent and token file to be gone")


@contextmanager
def deployed(folder, tag, *arguments, **settings):
    with ExitStack() as cleanup:
        moot = Deployment(folder, tag, settings, cleanup)
        try:
            moot.up(*arguments)
        except Exception as error:
            error.add_note(moot.compose("logs", "--tail", "40"))
            raise
        yield moot


def address(container, port):
    container.reload()  # each start takes another port
    return f"127.0.0.1:{container.ports[f'{port}/tcp'][0]['HostPort']}"


def inside(container, *command):
    code, output = container.exec_run(list(command))
    assert code == 0, output
    return output.decode()


def leftovers(replica):
    """Token files, and every process but init, hosting and hosting's own children, which are the templates."""
    script = "cat /proc/[0-9]*/stat 2>/dev/null; echo ==; find /tmp -name bootstrap.json 2>/dev/null; true"
    stats, _, files = inside(replica, "sh", "-c", script).partition("==\n")
    parents = {int(line.split()[0]): int(line.rpartition(")")[2].split()[1]) for line in stats.splitlines()}
    hosting = min(pid for pid, parent in parents.items() if parent == 1)
    # Init, this question and the health check come from outside the container, so their parent is 0.
    harmless = {0, hosting} | {pid for pid, parent in parents.items() if parent == 0 and pid != 1}
    return [pid for pid, parent in parents.items() if pid != hosting and parent not in harmless] + files.split()
