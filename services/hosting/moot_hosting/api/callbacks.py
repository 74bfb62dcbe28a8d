"""The route by which the MACP control plane cancels a run. Its token is for that one run, and for nothing else."""

from typing import Any

from litestar import Request, Router, post
from litestar.params import FromPath

from moot_hosting.api.channel import bearer_token
from moot_hosting.runs.console import CALLBACK_PREFIX
from moot_hosting.runs.desk import Desk
from moot_hosting.runs.grants import check_may_cancel
from moot_shared.contracts.run import CancelRequest
from moot_shared.web import read_json

_ANSWER_SECONDS = 4  # it waits five


def callbacks_router(desk: Desk) -> Router:
    @post("/{run_id:str}/cancel", status_code=204)
    async def cancel(request: Request[Any, Any, Any], run_id: FromPath[str]) -> None:
        await check_may_cancel(desk.store, bearer_token(request), run_id)
        reason = (await read_json(request, CancelRequest)).reason or "cancelled through the control plane"
        run = await desk.wait(await desk.cancel(await desk.find(run_id), reason), _ANSWER_SECONDS)
        # It marks the run cancelled on any success, so a decision that got in first must be refused.
        await desk.cancel(run, reason)

    return Router(CALLBACK_PREFIX, route_handlers=[cancel], include_in_schema=False)
