"""The little of the Kubernetes API that agents' Jobs need, in one namespace."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import httpx
import msgspec
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_random_exponential

from moot_hosting.providers.jobs_objects import Event, Job, Listing, Pod, PodChange
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_CALL_SECONDS = 10


class ClusterError(Exception):
    """The status is None where the API server did not answer."""

    def __init__(self, status: int | None, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Refusal(msgspec.Struct):
    message: str


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, ClusterError) and (error.status is None or error.status == 429 or error.status >= 500)


def _as_service_account(request: httpx.Request) -> httpx.Request:
    """Read for each request, since the kubelet replaces the token before it expires."""
    request.headers["authorization"] = f"Bearer {(_ACCOUNT / 'token').read_text().strip()}"
    return request


class Cluster:
    """An https address is called as the pod's service account. An http one is `kubectl proxy`, which needs none."""

    def __init__(self, url: str, namespace: str) -> None:
        in_pod = url.startswith("https:")
        try:
            trust = ssl.create_default_context(cafile=_ACCOUNT / "ca.crt" if in_pod else None)
        except OSError as error:
            raise MootError(
                Code.INVALID_CONFIG,
                f"MOOT_PROVIDER=jobs needs a pod's service account, and {_ACCOUNT} holds none. "
                "Outside a cluster, set MOOT_JOBS_API_URL to the address of `kubectl proxy`",
            ) from error
        self._http = httpx.AsyncClient(
            base_url=url,
            verify=trust,
            auth=_as_service_account if in_pod else None,
            limits=httpx.Limits(max_connections=None),  # each live agent holds two, and the run slots bound those
            trust_env=False,
        )
        self._core = f"/api/v1/namespaces/{namespace}"
        self._jobs = f"/apis/batch/v1/namespaces/{namespace}/jobs"

    async def create_job(self, name: str, manifest: JsonObject) -> Job:
        """A conflict means that an earlier try got through, though its answer was lost."""
        created = await self._call("POST", self._jobs, manifest, tolerate=409)
        return msgspec.json.decode(created or await self._call("GET", f"{self._jobs}/{name}"), type=Job)

    async def create_secret(self, manifest: JsonObject) -> None:
        await self._call("POST", f"{self._core}/secrets", manifest, tolerate=409)

    async def job(self, name: str) -> Job | None:
        found = await self._call("GET", f"{self._jobs}/{name}", tolerate=404)
        return msgspec.json.decode(found, type=Job) if found else None

    async def delete_job(self, name: str) -> None:
        """By default the API would orphan its pod and its Secret."""
        await self._call("DELETE", f"{self._jobs}/{name}", {"propagationPolicy": "Background"}, tolerate=404)

    async def pod_refusal(self, job: Job) -> str | None:
        """Why admission or a quota keeps the Job from making its pod. Only an event tells."""
        path = f"{self._core}/events?fieldSelector=involvedObject.uid={job.metadata.uid},reason=FailedCreate"
        events = msgspec.json.decode(await self._call("GET", path), type=Listing[Event]).items
        return events[-1].message if events else None

    async def watch_pods(self, job_name: str, seconds: int) -> AsyncIterator[tuple[Pod, bool]]:
        """The Job's pods as they are, then each change for that long, with whether it was a deletion."""
        pods = f"{self._core}/pods?labelSelector=batch.kubernetes.io/job-name={job_name}"
        listing = msgspec.json.decode(await self._call("GET", pods), type=Listing[Pod])
        for pod in listing.items:
            yield pod, False
        path = f"{pods}&watch=true&timeoutSeconds={seconds}&resourceVersion={listing.metadata.resource_version}"
        async with self._open("GET", path, read=seconds + _CALL_SECONDS) as response:
            pending = b""
            async for chunk in response.aiter_bytes():
                *lines, pending = (pending + chunk).split(b"\n")
                for line in lines:
                    change = msgspec.json.decode(line, type=PodChange)
                    if change.type == "ERROR":
                        raise ClusterError(None, f"the watch was ended: {_explanation(bytes(change.object))}")
                    yield msgspec.json.decode(change.object, type=Pod), change.type == "DELETED"

    async def follow_log(self, pod_name: str, container: str) -> AsyncIterator[bytes]:
        path = f"{self._core}/pods/{pod_name}/log?follow=true&container={container}"
        async with self._open("GET", path, read=None) as response:
            async for chunk in response.aiter_bytes():
                yield chunk

    async def aclose(self) -> None:
        await self._http.aclose()

    @retry(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(4),
        wait=wait_random_exponential(multiplier=0.5),
        reraise=True,
    )
    async def _call(self, method: str, path: str, body: JsonObject | None = None, tolerate: int = 0) -> bytes:
        """Empty where the answer has the tolerated status."""
        try:
            async with self._open(method, path, body) as response:
                return await response.aread()
        except ClusterError as error:
            if error.status == tolerate:
                return b""
            raise

    @asynccontextmanager
    async def _open(
        self, method: str, path: str, body: JsonObject | None = None, read: float | None = _CALL_SECONDS
    ) -> AsyncIterator[httpx.Response]:
        timeout = httpx.Timeout(_CALL_SECONDS, read=read)
        try:
            async with self._http.stream(method, path, json=body, timeout=timeout) as response:
                if not response.is_success:
                    raise ClusterError(response.status_code, _explanation(await response.aread()))
                yield response
        except httpx.TransportError as error:
            raise ClusterError(None, f"cannot reach the API server at {self._http.base_url}: {error!r}") from error


def _explanation(body: bytes) -> str:
    try:
        return msgspec.json.decode(body, type=_Refusal).message
    except msgspec.DecodeError:  # a proxy's page
        return body[:500].decode(errors="replace")
