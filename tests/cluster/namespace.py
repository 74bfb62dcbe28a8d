"""A namespace of the tests' own, at the `restricted` Pod Security level, on the cluster in KUBECONFIG."""

import contextlib
import json
import os
import secrets
import subprocess

from tests.support.parts import REPOSITORY, program

CHART = REPOSITORY / "deploy/helm/moot"
IMAGES = {"registry": os.environ.get("MOOT_TEST_REGISTRY", ""), "tag": os.environ.get("MOOT_TEST_TAG", "0.1.0")}


def image(service):
    return f"{IMAGES['registry'].rstrip('/')}/moot-{service}:{IMAGES['tag']}".lstrip("/")


class Refused(Exception):
    pass


def tool(name, *arguments, given=""):
    done = subprocess.run([program(name, "for Kubernetes"), *arguments], input=given, capture_output=True, text=True)
    if done.returncode:
        raise Refused(f"{name} {' '.join(arguments)[:200]}: {done.stderr}{done.stdout}")
    return done.stdout


def render(values, *options):
    return tool("helm", "template", "moot", str(CHART), "--values=-", *options, given=json.dumps(values))


class Namespace:
    def __init__(self, name):
        self.name = name

    def kubectl(self, *arguments, given=""):
        return tool("kubectl", "--namespace", self.name, *arguments, given=given)

    def create(self, *objects):
        self.kubectl("create", "-f-", given=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def get(self, kinds, selector=""):
        return json.loads(self.kubectl("get", kinds, "--selector", selector, "--output=json"))["items"]

    def names(self, kinds, selector=""):
        return {each["metadata"]["name"] for each in self.get(kinds, selector)}

    def start_pod(self, name, command, env=(), **container):
        """On the catalog's image, which has Python and httpx."""
        confined = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
        container |= {"name": name, "image": image("catalog"), "command": command, "env": env}
        spec = {
            "containers": [container | {"securityContext": confined}],
            "securityContext": {"runAsNonRoot": True, "runAsUser": 1000, "seccompProfile": {"type": "RuntimeDefault"}},
            "terminationGracePeriodSeconds": 1,
        }
        metadata = {"name": name, "labels": {"test": name}}
        self.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
        self.kubectl("wait", "--for=condition=Ready", f"pod/{name}", "--timeout=180s")


@contextlib.contextmanager
def restricted_namespace():
    namespace = Namespace(f"moot-test-{secrets.token_hex(3)}")
    metadata = {"name": namespace.name, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    namespace.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    try:
        namespace.kubectl("wait", "--for=create", "serviceaccount/default")
        yield namespace
    finally:
        namespace.kubectl("delete", "namespace", namespace.name, "--wait=false")
