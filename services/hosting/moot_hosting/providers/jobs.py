"""Agents as Kubernetes Jobs, each with a Secret of its own. They outlive hosting, and any replica can adopt them."""

import asyncio
import contextlib
import logging
import signal
from collections.abc import Iterable
from typing import NamedTuple

from moot_hosting.providers.contract import OnOutput, Placement
from moot_hosting.providers.jobs_api import Cluster, ClusterError
from moot_hosting.providers.jobs_objects import (
    CONTAINER,
    Exit,
    Obstacle,
    Pod,
    job_manifest,
    job_name,
    secret_manifest,
)
from moot_hosting.settings import HostingSettings
from moot_shared.contracts.agent import Framework
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError

log = logging.getLogger(__name__)

_REPORT_SECONDS = 15  # for a kubelet to tell the API server that a container has ended
_RETRY_SECONDS = 1
_WATCH_PENDING_SECONDS = 2  # a Job with no pod shows nothing to a watch, so it is looked at between watches
_WATCH_RUNNING_SECONDS = 60
_SHARE_OF_START_TIMEOUT = 0.9  # the rest lets the cluster's reason reach the run ahead of a bare timeout
_GONE = Exit(-signal.SIGKILL, "the agent's pod was deleted")


class _Order(NamedTuple):
    manifest: JsonObject
    bootstrap: bytes


class AgentJob:
    def __init__(self, cluster: Cluster, name: str, order: _Order | None, on_output: OnOutput, patience: float) -> None:
        self._cluster = cluster
        self._name = name
        self._on_output = on_output
        self._give_up_at = asyncio.get_running_loop().time() + patience
        self._obstacle = Obstacle("the cluster has not made its pod")
        self._failure: str | None = None
        self._pod_uid: str | None = None
        self._reading: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()  # it has run, or never will
        self._exit: Exit | None = None
        self._ended = asyncio.Event()
        self._creating = asyncio.create_task(self._create(order))
        self._following = asyncio.create_task(self._follow())

    async def started(self) -> None:
        await self._settled.wait()
        if self._failure:
            raise MootError(Code.AGENT_ATTACH_FAILED, f"cannot start the Job {self._name}: {self._failure}")

    async def exited(self) -> int:
        return await asyncio.shield(self._following)

    async def stop(self) -> int:
        await asyncio.shield(self._creating)
        try:
            await self._cluster.delete_job(self._name)
        except ClusterError as error:
            log.warning("cannot delete the Job %s, which is left to its deadline: %s", self._name, error)
        else:
            if self._reading:
                await asyncio.wait([self._following], timeout=_REPORT_SECONDS)
        await self.leave()
        return (self._exit or _GONE).code

    async def leave(self) -> None:
        await asyncio.shield(self._creating)  # a Job without its Secret is of no use to whoever adopts it
        while tasks := [task for task in (self._following, self._reading) if task and not task.done()]:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=_RETRY_SECONDS)  # a library can swallow a cancellation

    async def _create(self, order: _Order | None) -> None:
        """The Job comes first, so that there is never a Secret that nothing owns. Its pod waits for the Secret."""
        if order:
            try:
                job = await self._cluster.create_job(self._name, order.manifest)
                await self._cluster.create_secret(secret_manifest(job, order.bootstrap))
            except ClusterError as error:
                self._failure = str(error)

    async def _follow(self) -> int:
        await asyncio.shield(self._creating)
        while not (self._exit or self._failure):
            try:
                await self._look()
            except ClusterError as error:
                log.warning("cannot follow the Job %s: %s", self._name, error)
                self._obstacle = Obstacle(str(error))
                await asyncio.sleep(_RETRY_SECONDS)
            if not (self._reading or self._exit) and asyncio.get_running_loop().time() >= self._give_up_at:
                self._failure = self._obstacle.description
        self._settled.set()
        self._ended.set()
        if self._reading:
            await asyncio.wait([self._reading], timeout=_REPORT_SECONDS)
        if self._exit and self._exit.remark:
            self._on_output(f"[Kubernetes: {self._exit.remark}]\n".encode())
        return (self._exit or _GONE).code

    async def _look(self) -> None:
        """One watch. Each begins with the present state, so nothing is missed between two."""
        seen = False
        seconds = _WATCH_RUNNING_SECONDS if self._reading else _WATCH_PENDING_SECONDS
        async for pod, deleted in self._cluster.watch_pods(self._name, seconds):
            self._pod_uid = self._pod_uid or pod.metadata.uid
            if pod.metadata.uid == self._pod_uid:
                seen = True
                self._see(pod, deleted)
                if self._exit:
                    return
        if seen:
            return
        job = None if self._pod_uid else await self._cluster.job(self._name)
        if job is None or job.finished:
            self._exit = _GONE
        elif refusal := await self._cluster.pod_refusal(job):
            self._meet(Obstacle(f"the cluster refuses its pod ({refusal})", None if "quota" in refusal else 0))

    def _see(self, pod: Pod, deleted: bool) -> None:
        if not pod.has_run:
            self._meet(pod.obstacle)
        elif not self._reading:
            self._reading = asyncio.create_task(self._read(pod.metadata.name))
            self._settled.set()
        self._exit = pod.exit or (_GONE if deleted else None)

    def _meet(self, obstacle: Obstacle) -> None:
        self._obstacle = obstacle
        if obstacle.patience_seconds is not None:
            self._give_up_at = min(self._give_up_at, asyncio.get_running_loop().time() + obstacle.patience_seconds)

    async def _read(self, pod_name: str) -> None:
        """The API cannot resume a log at a byte, so a new stream's repeated part is skipped."""
        delivered = 0
        while True:
            last_try, position, whole = self._ended.is_set(), 0, False
            with contextlib.suppress(ClusterError):
                async for chunk in self._cluster.follow_log(pod_name, CONTAINER):
                    position += len(chunk)
                    if position > delivered:
                        self._on_output(chunk[delivered - position :])
                        delivered = position
                whole = True
            if last_try:
                return
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_REPORT_SECONDS if whole else _RETRY_SECONDS):
                    await self._ended.wait()
            if whole and self._ended.is_set():
                return


class JobProvider:
    outlives_hosting = True
    leave_seconds: float = _REPORT_SECONDS

    def __init__(self, settings: HostingSettings) -> None:
        needed = {"MOOT_JOBS_IMAGE": settings.moot_jobs_image, "MOOT_JOBS_NAMESPACE": settings.moot_jobs_namespace}
        if missing := " and ".join(name for name, value in needed.items() if not value):
            raise MootError(Code.INVALID_CONFIG, f"MOOT_PROVIDER=jobs also needs {missing}")
        self._settings = settings
        self._cluster = Cluster(settings.moot_jobs_api_url, settings.moot_jobs_namespace)
        self._patience = settings.moot_start_timeout_ms / 1000 * _SHARE_OF_START_TIMEOUT

    async def prepare(self, frameworks: Iterable[Framework]) -> None:
        """Nothing can be done ahead: each pod imports its framework itself."""

    def start(self, placement: Placement, bootstrap: bytes, on_output: OnOutput) -> AgentJob:
        settings = self._settings
        image = settings.moot_jobs_framework_images.get(placement.framework, settings.moot_jobs_image)
        manifest = job_manifest(
            placement, image, settings.moot_jobs_labels, settings.moot_jobs_pod, settings.moot_jobs_container
        )
        return AgentJob(self._cluster, job_name(placement), _Order(manifest, bootstrap), on_output, self._patience)

    def adopt(self, placement: Placement, on_output: OnOutput) -> AgentJob:
        return AgentJob(self._cluster, job_name(placement), None, on_output, self._patience)

    async def aclose(self) -> None:
        await self._cluster.aclose()
