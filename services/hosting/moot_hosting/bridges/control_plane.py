"""The MACP control plane, which the MACP console shows runs from."""

import asyncio
from typing import TypeVar
from urllib.parse import quote

import httpx
import msgspec
from msgspec.structs import replace

from moot_shared.contracts.launch import Launch, RunDescriptor
from moot_shared.contracts.run import ControlPlaneRun
from moot_shared.contracts.scenario import RuntimeChoice
from moot_shared.correlation import correlation_id

T = TypeVar("T")

_UNBOUND = ("queued", "starting", "binding_session")
# It looks for the session after 100 ms, then less and less often, and allows 100 calls a minute on each route.
_FIRST_LOOK_SECONDS = 0.15
_LONGEST_POLL_SECONDS = 1.1


class ControlPlaneFault(Exception):
    pass


class _Throttled(ControlPlaneFault):
    pass


class _Record(msgspec.Struct):
    status: str


class ControlPlane:
    def __init__(self, url: str, api_key: str | None, timeout_ms: int) -> None:
        # It demands the header even where it has no keys.
        headers = {"authorization": f"Bearer {api_key or 'moot'}", "content-type": "application/json"}
        self._http = httpx.AsyncClient(base_url=url, headers=headers, timeout=None)
        self._seconds = timeout_ms / 1000

    async def aclose(self) -> None:
        await self._http.aclose()

    async def register(self, launch: Launch, cancel_url: str, cancel_token: str) -> ControlPlaneRun:
        """Must come before SessionStart, or its own discovery takes the session id first."""
        return await self._call("POST", "/runs", ControlPlaneRun, _descriptor(launch, cancel_url, cancel_token))

    async def bound(self, run: ControlPlaneRun, longest_seconds: float) -> None:
        """Returns once it has seen the session open. One that opens and ends between two of its polls is lost to it."""
        pause = _FIRST_LOOK_SECONDS
        try:
            async with asyncio.timeout(min(self._seconds, longest_seconds)):
                while True:
                    await asyncio.sleep(pause)
                    pause = min(pause * 2, _LONGEST_POLL_SECONDS)
                    try:
                        record = await self._call("GET", f"/runs/{quote(run.run_id, safe='')}", _Record)
                    except _Throttled:
                        await asyncio.sleep(_LONGEST_POLL_SECONDS)  # by then it has looked, though it will not say so
                        return
                    if record.status not in _UNBOUND:
                        break
        except TimeoutError as error:
            raise ControlPlaneFault("it did not find the session in time; is it on the same runtime?") from error
        if record.status != "running":
            raise ControlPlaneFault(f"it marked the run {record.status}")

    async def _call(self, method: str, path: str, kind: type[T], body: object = None) -> T:
        content = None if body is None else msgspec.json.encode(body)
        headers = {"x-request-id": correlation_id.get()}
        try:
            async with asyncio.timeout(self._seconds):
                response = await self._http.request(method, path, content=content, headers=headers)
            if not response.is_success:
                fault = _Throttled if response.status_code == 429 else ControlPlaneFault
                raise fault(f"it answered {response.status_code}: {response.text[:200]}")
            return msgspec.json.decode(response.content, type=kind)
        except TimeoutError as error:
            raise ControlPlaneFault(f"no answer within {self._seconds:g} s") from error
        except (httpx.HTTPError, msgspec.DecodeError) as error:
            raise ControlPlaneFault(f"{type(error).__name__}: {error}") from error


def _descriptor(launch: Launch, cancel_url: str, cancel_token: str) -> RunDescriptor:
    descriptor = launch.run_descriptor
    metadata = descriptor.session.metadata | {"cancelCallback": {"url": cancel_url, "bearer": cancel_token}}
    # With this set, it would ignore the callback and report a cancellation that the runtime refuses.
    metadata.pop("cancellationDelegated", None)
    if (context := launch.scenario_meta.session_context) is not None:
        metadata["sessionContext"] = context
    return replace(
        descriptor,
        runtime=RuntimeChoice("rust", descriptor.runtime.version),  # the only kind it knows; another crashes its task
        session=replace(descriptor.session, metadata=metadata),
        # Hosting has dealt with the pack's key. Passed on, it would tie a retry to the failed run's record.
        execution=replace(descriptor.execution, idempotency_key=launch.session_id),
    )
