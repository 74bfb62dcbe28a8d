"""The routes that agents call, as `moot_shared.contracts.bootstrap` describes them. Any hosting process can answer."""

from typing import Any, cast

from litestar import Request, Response, Router, get, post

from moot_hosting.runs.desk import Desk
from moot_hosting.runs.grants import Caller, channel_caller
from moot_hosting.store.mail import NoDecision, Ready, Remark
from moot_shared.contracts.bootstrap import Note, Undecided
from moot_shared.errors import Code, MootError
from moot_shared.web import read_json

CHANNEL_PREFIX = "/channel"


def bearer_token(request: Request[Any, Any, Any]) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def channel_router(desk: Desk) -> Router:
    store = desk.store

    async def identify(request: Request[Any, Any, Any]) -> Caller:
        return await channel_caller(store, bearer_token(request))

    @get("/bundle")
    async def bundle(request: Request[Any, Any, Any]) -> Response[bytes]:
        caller = await identify(request)
        return Response(await store.bundle(caller.agent.bundle), media_type="application/json")

    @post("/ready", status_code=204)
    async def ready(request: Request[Any, Any, Any]) -> None:
        caller = await identify(request)
        await store.post(caller.run.run_id, Ready(caller.participant_id))
        if caller.agent.command and caller.participant_id == caller.plan.launch.initiator.participant_id:
            return  # it has yet to start the session that the others wait for
        if (run := await desk.started(caller.run)).ended:
            raise MootError(Code.RUN_ENDED, "the run ended before it began")
        if run.status == "starting":
            raise MootError(Code.SERVICE_UNAVAILABLE, "this hosting process is stopping; ask again")

    @post("/notes", status_code=204)
    async def notes(request: Request[Any, Any, Any]) -> None:
        caller, note = await identify(request), await read_json(request, cast(type[Note], Note))
        if not isinstance(note, Undecided):
            data = {"reason": note.reason, "seconds": note.seconds}
            await store.post(caller.run.run_id, Remark("agent.backoff", caller.participant_id, data))
        elif caller.agent.command and caller.participant_id != caller.plan.launch.initiator.participant_id:
            raise MootError(Code.FORBIDDEN, "only an agent that may commit can declare a run undecided")
        else:
            await store.post(caller.run.run_id, NoDecision(note))

    return Router(CHANNEL_PREFIX, route_handlers=[bundle, ready, notes], include_in_schema=False)
