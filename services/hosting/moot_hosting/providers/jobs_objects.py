"""The Kubernetes objects of one agent: those that hosting writes, and what it reads in the answers. Pure."""

import base64
import signal
from typing import Generic, NamedTuple, TypeVar

import msgspec

from moot_hosting.providers.contract import Placement
from moot_shared.contracts.bootstrap import BOOTSTRAP_VARIABLE
from moot_shared.contracts.wire import JsonObject

CONTAINER = "agent"
RUN_LABEL = "moot.macp.dev/run"

_TERM_SECONDS = 2
_DEADLINE_MARGIN_SECONDS = 30  # so that hosting, which can say more, is the first to end a run that takes too long
_KEPT_SECONDS = 300  # for a replica that adopts the run to read how a finished agent ended
_BOOTSTRAP_FOLDER = "/run/moot"
_HOME = "/tmp"
_USER = 1000

# A registry may fail for a moment, and the kubelet tries again after 10 s. The others never mend.
_PATIENCE_SECONDS = {
    "ErrImagePull": 20,
    "ImagePullBackOff": 20,
    "InvalidImageName": 0,
    "ErrImageNeverPull": 0,
    "CreateContainerConfigError": 0,
}


def job_name(placement: Placement) -> str:
    return f"moot-{placement.run_id}-{placement.seat}"


def job_manifest(
    placement: Placement, image: str, labels: dict[str, str], pod: JsonObject, container: JsonObject
) -> JsonObject:
    """The operator's `pod` and `container` fields replace the defaults, but not what the contract rests on."""
    name, labels = job_name(placement), labels | {RUN_LABEL: placement.run_id}
    variables = {
        BOOTSTRAP_VARIABLE: f"{_BOOTSTRAP_FOLDER}/bootstrap.json",
        "HOME": _HOME,
        "PYTHONUNBUFFERED": "1",
        "PYTHONUTF8": "1",
    }
    agent = {
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        **container,
        "name": CONTAINER,
        "image": image,
        "command": ["python", "-P", "-m", "moot_agent"],
        "workingDir": _HOME,
        "env": [*container.get("env", []), *({"name": key, "value": value} for key, value in variables.items())],
        "volumeMounts": [
            *container.get("volumeMounts", []),
            {"name": "moot-bootstrap", "mountPath": _BOOTSTRAP_FOLDER, "readOnly": True},
            {"name": "moot-home", "mountPath": _HOME},
        ],
    }
    spec = {
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "fsGroup": _USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        **pod,
        "containers": [agent],
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "shareProcessNamespace": True,  # as process 1, the agent would not get SIGTERM
        "terminationGracePeriodSeconds": _TERM_SECONDS,
        "volumes": [
            *pod.get("volumes", []),
            {"name": "moot-bootstrap", "secret": {"secretName": name, "defaultMode": 0o400}},
            {"name": "moot-home", "emptyDir": {"sizeLimit": "1Gi"}},
        ],
    }
    # An agent is never started twice, so an eviction to save a node would fail its run.
    annotations = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
    return {
        "metadata": {"name": name, "labels": labels},
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": placement.seconds + _DEADLINE_MARGIN_SECONDS,
            "ttlSecondsAfterFinished": _KEPT_SECONDS,
            "template": {"metadata": {"labels": labels, "annotations": annotations}, "spec": spec},
        },
    }


def secret_manifest(job: "Job", bootstrap: bytes) -> JsonObject:
    """Owned by the Job, so that the cluster removes it with the Job, whether or not any hosting is left."""
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": job.metadata.name, "uid": job.metadata.uid}
    return {
        "metadata": {"name": job.metadata.name, "labels": job.metadata.labels, "ownerReferences": [owner]},
        "immutable": True,
        "data": {"bootstrap.json": base64.b64encode(bootstrap).decode()},
    }


class Obstacle(NamedTuple):
    """What keeps an agent from starting. Without a patience of its own, it is waited for as long as the run allows."""

    description: str
    patience_seconds: float | None = None


class Exit(NamedTuple):
    code: int
    remark: str = ""  # what the cluster knows and the agent could not print


class _Read(msgspec.Struct, frozen=True, rename="camel"):
    pass


class _Metadata(_Read, frozen=True):
    name: str
    uid: str
    labels: dict[str, str] = {}


class _Explained(_Read, frozen=True):
    reason: str = ""
    message: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.reason, self.message]))


class _Condition(_Explained, frozen=True):
    type: str = ""
    status: str = ""


class _Terminated(_Explained, frozen=True):
    exit_code: int = 0


class _State(_Read, frozen=True):
    waiting: _Explained | None = None
    running: JsonObject | None = None
    terminated: _Terminated | None = None


class _ContainerStatus(_Read, frozen=True):
    name: str
    state: _State
    container_id: str = msgspec.field(name="containerID", default="")


class _Status(_Explained, frozen=True):
    phase: str = ""
    conditions: list[_Condition] = []
    container_statuses: list[_ContainerStatus] = []

    def condition(self, kind: str, status: str = "True") -> _Condition | None:
        return next((each for each in self.conditions if (each.type, each.status) == (kind, status)), None)


class Job(_Read, frozen=True):
    metadata: _Metadata
    status: _Status = _Status()

    @property
    def finished(self) -> bool:
        return bool(self.status.condition("Failed") or self.status.condition("Complete"))


class Pod(_Read, frozen=True):
    metadata: _Metadata
    status: _Status = _Status()

    @property
    def has_run(self) -> bool:
        return bool(self._agent.container_id) and self._agent.state.waiting is None

    @property
    def exit(self) -> Exit | None:
        disruption = str(self.status.condition("DisruptionTarget") or self.status)
        if ended := self._agent.state.terminated:
            # A container reports a signal as a shell does.
            code = 128 - ended.exit_code if 128 < ended.exit_code < 128 + signal.NSIG else ended.exit_code
            return Exit(code, disruption if ended.reason in ("Completed", "Error") else str(ended))
        return Exit(-signal.SIGKILL, disruption) if self.status.phase == "Failed" else None

    @property
    def obstacle(self) -> Obstacle:
        if unscheduled := self.status.condition("PodScheduled", "False"):
            return Obstacle(f"its pod cannot be scheduled ({unscheduled})")
        waiting = self._agent.state.waiting or _Explained("Pending")
        subject = "its image cannot be pulled" if "Image" in waiting.reason else "its container has not started"
        return Obstacle(f"{subject} ({waiting})", _PATIENCE_SECONDS.get(waiting.reason))

    @property
    def _agent(self) -> _ContainerStatus:
        found = (each for each in self.status.container_statuses if each.name == CONTAINER)
        return next(found, _ContainerStatus(CONTAINER, _State()))


class PodChange(_Read, frozen=True):
    type: str
    object: msgspec.Raw


class Event(_Explained, frozen=True):
    pass


Item = TypeVar("Item")


class _Version(_Read, frozen=True):
    resource_version: str


class Listing(_Read, Generic[Item], frozen=True):
    metadata: _Version
    items: list[Item]
