"""The channel's route to the run's model. Any hosting process can answer."""

import asyncio
import math
from typing import Any

from litestar import Request, Router, post

from moot_hosting.api.channel import CHANNEL_PREFIX, bearer_token
from moot_hosting.models.endpoint import Endpoint
from moot_hosting.runs.desk import Desk
from moot_hosting.runs.grants import channel_caller
from moot_hosting.store.contract import patiently
from moot_hosting.store.mail import Remark
from moot_shared.contracts.model import ModelReply, ModelRequest
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError
from moot_shared.web import read_json


def model_router(desk: Desk, endpoint: Endpoint | None) -> Router:
    @post("/model", status_code=200)
    async def model(request: Request[Any, Any, Any]) -> ModelReply:
        caller = await channel_caller(desk.store, bearer_token(request))
        if caller.run.agent_execution != "llm":
            raise MootError(Code.FORBIDDEN, "this run is deterministic, so its agents may not call a model")
        if endpoint is None:
            raise MootError(Code.INVALID_CONFIG, "this hosting process has no model: set MOOT_MODEL_URL on all")

        async def report(event_type: str, data: JsonObject) -> None:
            await patiently(lambda: desk.store.post(caller.run.run_id, Remark(event_type, caller.participant_id, data)))

        calling = asyncio.create_task(endpoint.complete(await read_json(request, ModelRequest), report))
        ending = asyncio.create_task(desk.wait(caller.run, math.inf))  # nobody pays for a run that is over
        try:
            done, _ = await asyncio.wait([calling, ending], return_when=asyncio.FIRST_COMPLETED)
        finally:
            calling.cancel()
            ending.cancel()
        if calling in done:
            return calling.result()
        if not ending.result().ended:
            raise MootError(Code.SERVICE_UNAVAILABLE, "this hosting process is stopping; ask again")
        raise MootError(Code.RUN_ENDED, "the run ended before the model answered")

    return Router(CHANNEL_PREFIX, route_handlers=[model], include_in_schema=False)
