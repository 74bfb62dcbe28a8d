"""A whole Moot stack as a child process, and a user's view of its HTTP API."""

import json
from contextlib import ExitStack, contextmanager

import httpx
import psutil

from tests.cli.shell import Shell
from tests.support.parts import real_runtime
from tests.support.waiting import free_port, until

RUNTIMES = ["embedded", "real"]
JURY = "jury/case@1.0.0"


class Api:
    def __init__(self, url, **headers):
        self.http = httpx.Client(base_url=url, headers=headers, timeout=90, trust_env=False, verify=False)

    def post(self, path, ref=JURY, template=None, inputs=None, headers=None, **more):
        body = {"scenarioRef": ref, "templateId": template, "inputs": inputs or {}, **more}
        return self.http.post(path, json=body, headers=headers)

    def submit(self, *args, **kwargs):
        response = self.post("/runs", *args, **kwargs)
        assert response.status_code == 202, response.text
        return response.json()

    def get(self, run):
        return self.http.get(f"/runs/{run['runId']}").raise_for_status().json()

    def wait(self, run):
        return self.http.get(f"/runs/{run['runId']}", params={"wait": 60}).raise_for_status().json()

    def run(self, *args, **kwargs):
        return self.wait(self.submit(*args, **kwargs))

    def outcome(self, *args, **kwargs):
        run = self.run(*args, **kwargs)
        assert run["status"] == "completed", run["error"]
        return run["outcome"]

    def cancel(self, run, **body):
        return self.http.post(f"/runs/{run['runId']}/cancel", json=body)

    def log(self, run, participant):
        return self.http.get(f"/runs/{run['runId']}/logs/{participant}").raise_for_status().text

    def follow(self, run, after=None):
        headers = {} if after is None else {"last-event-id": str(after)}
        with self.http.stream("GET", run["streamUrl"], headers=headers) as stream:
            stream.raise_for_status()
            yield from (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: "))

    def events(self, run, after=None):
        return list(self.follow(run, after))

    def hear(self, run, message_type, *senders):
        """Returns once each of the senders has sent such a message."""
        awaited = set(senders)
        for event in self.follow(run):
            if event.get("messageType") == message_type:
                awaited.discard(event["participantId"])
                if not awaited:
                    return
        raise AssertionError(f"the run ended without a {message_type} from {awaited}: {event}")


def trusting(port):
    """A real runtime's settings for accepting the tokens of the hosting on that port."""
    return {"MACP_AUTH_ISSUER": "moot", "MACP_AUTH_JWKS_URL": f"http://127.0.0.1:{port}/.well-known/jwks.json"}


def using(runtime):
    return {"MACP_RUNTIME_ADDRESS": runtime.address, "MACP_RUNTIME_TLS": "false", "MACP_RUNTIME_ALLOW_INSECURE": "1"}


@contextmanager
def stack(folder, runtime="embedded", runtime_env=None, **env):
    """Yields an Api that also has `.server` and, on the real runtime, `.runtime`."""
    port = free_port()
    with ExitStack() as running:
        real = None
        if runtime == "real":
            real = running.enter_context(real_runtime(folder, **trusting(port), **(runtime_env or {})))
            env = using(real) | env
        server = running.enter_context(Shell(folder).server("up", port=port, **{"MOOT_WARM": "false"} | env))
        key = {"x-api-key": env["AUTH_API_KEYS"]} if "AUTH_API_KEYS" in env else {}
        api = Api(server.url, **key)
        api.server, api.runtime, api.data = server, real, folder / "data"
        running.callback(api.http.close)
        api.http.get("/healthz").raise_for_status()  # the port is bound before the services are built
        yield api


def reported(path):
    """What a juror with a `report` order says about itself."""
    until(path.exists, what=f"a report at {path}")
    return json.loads(path.read_text())


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def token_files(data):
    return list(data.glob("hosts/*/*/*/bootstrap.json"))
