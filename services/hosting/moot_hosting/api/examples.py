"""POST /examples/run: the playground's way to start a run, which answers once the agents are attached."""

from typing import Any

from litestar import Request, Router, post

from moot_hosting.api.runs import IdempotencyKey
from moot_hosting.hosted import as_hosted
from moot_hosting.runs.desk import Desk
from moot_shared.contracts.launch import Plan
from moot_shared.contracts.run import ExampleRun, Run, RunRequest
from moot_shared.errors import Code, MootError
from moot_shared.web import documented_body, read_json

_QUEUE_SECONDS = 30
_COMMAND_SETTLES_SECONDS = 0.4  # a `command` starts after the barrier, so only time shows that it did not exit at once


def examples_router(desk: Desk) -> Router:
    @post("/run", summary="Compile a scenario and start its agents", operation_class=documented_body(RunRequest))
    async def run_example(request: Request[Any, Any, Any], key: IdempotencyKey = None) -> ExampleRun:
        body = await read_json(request, RunRequest, unknown="near-miss")
        plan = await desk.plan(body)
        if not (
            desk.settings.auto_bootstrap_example_agents if body.bootstrap_agents is None else body.bootstrap_agents
        ):
            return ExampleRun(plan.launch, [])
        run = await _attached(desk, await desk.submit(plan, body.run_label, key), plan)
        return as_hosted(run, await desk.store.plan(run.run_id))  # a repeated key answers with the first launch

    return Router("/examples", route_handlers=[run_example])


async def _attached(desk: Desk, run: Run, plan: Plan) -> Run:
    """A run that finds no slot in time is answered as it is, with its agents only resolved."""
    run = await desk.wait(run, _QUEUE_SECONDS, until=lambda run: run.status != "queued")
    run = await desk.started(run)
    if any(agent.command for agent in plan.agents.values()):
        run = await desk.wait(run, _COMMAND_SETTLES_SECONDS)
    if run.error and run.status == "failed":
        code = Code.AGENT_ATTACH_FAILED if run.error.error_code is Code.AGENT_FAILED else run.error.error_code
        raise MootError(code, run.error.message, {"runId": run.run_id})
    return run
