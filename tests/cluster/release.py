"""The chart, installed, and a pod beside it that calls it through its Services."""

import contextlib
import json
from pathlib import Path

from tests.cluster.namespace import CHART, IMAGES, tool
from tests.support.parts import REPOSITORY
from tests.support.waiting import until

SERVICES = ("catalog", "compiler", "hosting")
CLIENT = (Path(__file__).parent / "client.py").read_text()
JWKS_SECONDS = 2

_PACKS = REPOSITORY / "tests/hosting/packs"
JURY = {
    str(path.relative_to(_PACKS)): path.read_text()
    for path in (_PACKS / "jury").rglob("*")
    if path.suffix in (".yaml", ".py")
}

# Small enough for one node with two cores, and with replicas that only a test changes.
_SMALL = {"resources": {"requests": {"cpu": "20m", "memory": "64Mi"}}}
_BASE = {
    "images": IMAGES,
    **{service: _SMALL | {"replicas": 1, "autoscaling": {"enabled": False}} for service in SERVICES},
    "env": {"MOOT_WARM": False},
    "jobs": _SMALL,
    "redis": _SMALL,
    "runtime": _SMALL | {"jwksSeconds": JWKS_SECONDS},
}


def merged(base, changes):
    both = {key for key in changes if isinstance(base.get(key), dict)}
    return base | changes | {key: merged(base[key], changes[key]) for key in both}


class Release:
    def __init__(self, namespace, values):
        self.namespace = namespace
        self._base = merged(_BASE, values)
        self._values = None
        self.set()
        key = {"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "moot", "key": "api-keys"}}}
        share = {"requests": {"cpu": "200m"}}  # without one, a busy node starves the load
        namespace.start_pod("client", ["sleep", "infinity"], [key], resources=share)

    def set(self, **changes):
        """Install or upgrade to the base values with these changes, and wait until the old pods are gone."""
        if (values := merged(self._base, changes)) != self._values:
            options = ["--namespace", self.namespace.name, "--values=-", "--wait", "--timeout=5m"]
            tool("helm", "upgrade", "--install", "moot", str(CHART), *options, given=json.dumps(values))
            self._values = values
            until(self._settled, 120, "the old pods to go")

    def pods(self, component):
        return self.namespace.names("pods", f"app.kubernetes.io/component={component}")

    def secret(self):
        return json.loads(self.namespace.kubectl("get", "secret/moot", "--output=json"))["data"]

    def in_pod(self, pod, *command):
        return self.namespace.kubectl("exec", pod, "--", *command)

    def client(self, *arguments):
        return json.loads(self.in_pod("client", "python", "-c", CLIENT, *arguments))

    def call(self, method, service, path, body=None):
        return self.client("call", method, f"http://moot-{service}:3000{path}", json.dumps(body))

    def submit(self, scenario="jury/case@1.0.0", **inputs):
        return self.call("POST", "hosting", "/runs", {"scenarioRef": scenario, "inputs": inputs})["runId"]

    def record(self, run_id):
        return self.call("GET", "hosting", f"/runs/{run_id}")

    def ended(self, run_id):
        return self.client("follow", run_id)

    def agent_objects(self, kinds="jobs,pods,secrets"):
        return self.namespace.get(kinds, "app.kubernetes.io/component=agent")

    def _settled(self):
        pods = self.namespace.get("pods", f"app.kubernetes.io/component in ({','.join(SERVICES)})")
        wanted = sum(self._values[service]["replicas"] for service in SERVICES)
        return len(pods) == wanted and not any("deletionTimestamp" in pod["metadata"] for pod in pods)


@contextlib.contextmanager
def storage_for(namespace):
    """Values for the default storage class or, on a one-node cluster without one, for volumes made here."""
    annotations = [each["metadata"].get("annotations", {}) for each in namespace.get("storageclasses")]
    if any(each.get("storageclass.kubernetes.io/is-default-class") == "true" for each in annotations):
        yield {}
        return
    # The kubelet makes each subPath with the mode of /var/tmp, so a pod that is not root can write there.
    volumes = {part: f"{namespace.name}-{part}" for part in ("redis", "runtime")}
    for name in volumes.values():
        spec = {"storageClassName": name, "capacity": {"storage": "4Gi"}, "accessModes": ["ReadWriteOnce"]}
        spec["hostPath"] = {"path": "/var/tmp"}
        namespace.create({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})
    try:
        yield {part: {"storage": {"className": name, "subPath": name}} for part, name in volumes.items()}
    finally:
        namespace.kubectl("delete", "persistentvolumes", *volumes.values(), "--wait=false")
