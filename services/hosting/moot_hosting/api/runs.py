"""The /runs routes."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

import msgspec
from litestar import Request, Response, Router, get, post
from litestar.params import FromPath, FromQuery, HeaderParameter, QueryParameter
from litestar.response import Stream

from moot_hosting.runs.desk import Desk
from moot_hosting.store.records import Query
from moot_shared.contracts.run import CancelRequest, Run, RunPage, RunRequest, Status
from moot_shared.errors import Code, MootError, did_you_mean
from moot_shared.web import documented_body, read_json

_LARGEST_ID = 2**53

IdempotencyKey = Annotated[
    str | None,
    HeaderParameter(
        name="Idempotency-Key", max_length=256, description="A repeat gives the first run, or 409 if it differs."
    ),
]
_Wait = Annotated[
    float, QueryParameter(ge=0, le=60, description="Hold the answer until the run ends, up to these seconds.")
]
_LastEventId = Annotated[int, HeaderParameter(name="Last-Event-ID", ge=-1, le=_LARGEST_ID)]
_Scenario = Annotated[str | None, QueryParameter(description="pack, pack/scenario or pack/scenario@version")]

# Without these, a proxy holds events back and the run looks hung.
_STREAM_HEADERS = {"cache-control": "no-cache, no-transform", "x-accel-buffering": "no"}


def runs_router(desk: Desk) -> Router:
    takes_reason = documented_body(CancelRequest)

    @post(summary="Queue a run", status_code=202, operation_class=documented_body(RunRequest))
    async def submit_run(request: Request[Any, Any, Any], key: IdempotencyKey = None) -> Run:
        body = await read_json(request, RunRequest, unknown="refuse")
        if body.bootstrap_agents is False:
            raise MootError(Code.BAD_REQUEST, "a run always starts its agents; to only compile, POST /launch/compile")
        return await desk.submit(await desk.plan(body), body.run_label, key)

    @get(summary="List runs, newest first")
    async def list_runs(
        status: FromQuery[Status | None] = None,
        scenario: _Scenario = None,
        limit: Annotated[int, QueryParameter(ge=1, le=500)] = 50,
        cursor: Annotated[int | None, QueryParameter(ge=1, le=_LARGEST_ID)] = None,
    ) -> RunPage:
        return await desk.store.page(Query(status, scenario or None, limit, cursor))

    @get("/{run_id:str}", summary="A run's record")
    async def get_run(run_id: FromPath[str], wait: _Wait = 0) -> Run:
        run = await desk.find(run_id)
        return await desk.wait(run, wait) if wait else run

    @get(
        "/{run_id:str}/events", summary="A run's events, from the start, as they happen", media_type="text/event-stream"
    )
    async def stream_events(run_id: FromPath[str], after: _LastEventId = 0) -> Stream:
        frames = _frames(desk, await desk.find(run_id), after)
        return Stream(frames, media_type="text/event-stream", headers=_STREAM_HEADERS)

    @post("/{run_id:str}/cancel", summary="Cancel a run", status_code=202, operation_class=takes_reason)
    async def cancel_run(request: Request[Any, Any, Any], run_id: FromPath[str]) -> Run:
        return await desk.cancel(await desk.find(run_id), await _reason(request))

    @post("/{run_id:str}/suspend", summary="Suspend a running run", status_code=202, operation_class=takes_reason)
    async def suspend_run(request: Request[Any, Any, Any], run_id: FromPath[str]) -> Run:
        return await desk.suspend(await desk.find(run_id), await _reason(request))

    @post("/{run_id:str}/resume", summary="Resume a suspended run", status_code=202, operation_class=takes_reason)
    async def resume_run(request: Request[Any, Any, Any], run_id: FromPath[str]) -> Run:
        return await desk.resume(await desk.find(run_id), await _reason(request))

    @get("/{run_id:str}/logs/{participant:path}", summary="What an agent printed", media_type="text/plain")
    async def get_log(run_id: FromPath[str], participant: FromPath[str]) -> Response[str]:
        run = await desk.find(run_id)
        # The router folds repeated slashes, and an id such as agent://b has them.
        ids = {_path_form(agent.participant_id): agent.participant_id for agent in run.agents}
        if (participant_id := ids.get(asked := _path_form(participant))) is None:
            hint = did_you_mean(asked, ids) or f"; it has {', '.join(ids.values())}"
            raise MootError(Code.AGENT_NOT_FOUND, f"run {run.run_id} has no participant {asked[:100]}{hint}")
        text = await desk.store.log(run.run_id, participant_id)
        return Response(text, media_type="text/plain", headers={"x-content-type-options": "nosniff"})

    return Router(
        "/runs",
        route_handlers=[submit_run, list_runs, get_run, stream_events, cancel_run, suspend_run, resume_run, get_log],
    )


async def _reason(request: Request[Any, Any, Any]) -> str | None:
    return (await read_json(request, CancelRequest, unknown="refuse")).reason


def _path_form(text: str) -> str:
    return "/".join(filter(None, text.split("/")))


async def _frames(desk: Desk, run: Run, after: int) -> AsyncIterator[bytes]:
    async for events in desk.follow(run, after):
        frames = [b"id: %d\ndata: %s\n\n" % (event.id, msgspec.json.encode(event)) for event in events]
        yield b"".join(frames) or b": keepalive\n\n"
