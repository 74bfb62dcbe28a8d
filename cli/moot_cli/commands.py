"""The commands that are clients of a stack."""

import asyncio
import gc
import secrets
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any, Concatenate, NoReturn, ParamSpec

from rich.text import Text

from moot_cli import discovery, inputs, process
from moot_cli.api import Api
from moot_cli.deliberation import Deliberation, duration, short_id, verdict
from moot_cli.target import Target
from moot_cli.terminal import Output, harmless, show_json, words
from moot_shared.client import ServiceClient, is_http_url
from moot_shared.contracts.run import Run, RunRequest
from moot_shared.errors import Code, MootError

P = ParamSpec("P")

_STATUSES = {"completed": "", "failed": "red", "cancelled": "yellow"}


def execute(
    target: Target, command: Callable[Concatenate[Api, P], Coroutine[Any, Any, int]], *args: P.args, **kwargs: P.kwargs
) -> NoReturn:
    async def connected(stop: process.Stop) -> int:
        async with _connect(target) as api:
            return await process.interruptible(stop, command(api, *args, **kwargs))

    process.execute(connected)


@asynccontextmanager
async def _connect(target: Target) -> AsyncIterator[Api]:
    async with AsyncExitStack() as cleanup:
        url, key = _checked(target.url) if target.url else discovery.find(target.env), target.api_key
        if not url:
            gc.disable()  # importing makes no garbage, only objects that each collection would walk again
            from moot_cli.stack import private_stack

            gc.freeze()
            gc.enable()

            # Nobody else on the machine has any business with this stack.
            key = secrets.token_urlsafe()
            url = await cleanup.enter_async_context(private_stack(target.env, key))
        elif key and not (key.isascii() and key.isprintable()):
            raise MootError(Code.INVALID_CONFIG, "the API key holds characters that an HTTP header cannot carry")
        yield Api(await cleanup.enter_async_context(aclosing(ServiceClient("Moot", url, key))))


def _checked(url: str) -> str:
    if is_http_url(url):
        return url
    raise MootError(Code.INVALID_CONFIG, f"--url or MOOT_URL must look like http://127.0.0.1:3000, not '{url}'")


async def list_scenarios(api: Api, as_json: bool) -> int:
    scenarios, out, notes = await api.scenarios(), Output(), Output(stderr=True)
    if as_json:
        show_json(scenarios)
    elif not scenarios:
        notes.say("No scenarios. Name a folder of packs with --packs.")
    else:
        for each in scenarios:
            name = words(f"{each.pack_slug}/{each.scenario}", "bold")
            out.say(name, words(f"@{each.versions[0]}", "dim"), "  ", words(each.name))
            out.rows([(words(each.summary),)] if each.summary else [], indent=2)
            details = {"templates": each.templates, "older versions": each.versions[1:]}
            out.rows([(words(f"{k}: {', '.join(v)}", "dim"),) for k, v in details.items() if v], indent=2)
            out.say()
    for problem in await api.problems():
        notes.say(Text(f"{problem.severity}: ", "red" if problem.severity == "error" else "yellow"), words(problem))
    return process.FINE


async def run(api: Api, scenario: str, template: str | None, given: inputs.Given, as_json: bool) -> int:
    ref = await api.resolve(scenario)
    values = inputs.typed(given, (await api.launch_schema(ref, template)).form_schema) if any(given) else {}
    # Shielded, because a request cut off halfway could leave a run whose id nobody knows.
    starting = asyncio.create_task(api.start(RunRequest(scenario_ref=str(ref), template_id=template, inputs=values)))
    story = None
    try:
        started = await asyncio.shield(starting)
        story = Deliberation(started)
        return await _follow(api, started, story, as_json)
    except (asyncio.CancelledError, OSError):  # a terminal that was closed fails the next write
        started = await starting
        try:
            started = await api.cancel(started.run_id, "interrupted at the command line")
        except MootError as error:
            if error.code is not Code.RUN_ENDED:
                raise
        story = story or Deliberation(started)
        story.cancelling()
        _conclude(await api.ended(started), story, as_json)
        raise


async def watch(api: Api, run_id: str, as_json: bool) -> int:
    found = await api.run(run_id)
    return await _follow(api, found, Deliberation(found), as_json)


async def _follow(api: Api, run: Run, story: Deliberation, as_json: bool) -> int:
    story.introduce()
    with story.live():
        async for event in api.events(run.run_id):
            story.tell(event)
            run = event.run or run
    _conclude(run, story, as_json)
    return process.FINE if run.status == "completed" else process.FAILED


def _conclude(run: Run, story: Deliberation, as_json: bool) -> None:
    story.conclude(run, as_json)
    if as_json:
        show_json(run)


async def list_runs(api: Api, status: str | None, scenario: str | None, limit: int, as_json: bool) -> int:
    runs = await api.runs(status, scenario, limit)
    if as_json:
        show_json(runs)
    elif not runs:
        Output(stderr=True).say("No run matches." if status or scenario else "No runs yet. Start one with `moot run`.")
    else:
        heading = [Text(name, "dim") for name in ("RUN", "CREATED", "STATUS", "OUTCOME", "TOOK", "SCENARIO")]
        Output().rows([heading, *map(_row, runs)])
    return process.FINE


def _row(run: Run) -> list[Text]:
    return [
        Text(short_id(run), "bold"),
        Text(f"{run.created_at.astimezone():%Y-%m-%d %H:%M:%S}"),
        Text(run.status, _STATUSES.get(run.status, "cyan")),
        verdict(run) or Text("-", "dim"),
        Text("-" if run.duration_ms is None else duration(run.duration_ms)),
        words(run.scenario_ref + (f" ({run.template_id})" if run.template_id else "")),
    ]


async def cancel(api: Api, run_id: str, reason: str | None, wait: bool, as_json: bool) -> int:
    run = await api.cancel(run_id, reason)
    if wait:
        run = await api.ended(run)
    if as_json:
        show_json(run)
    elif not run.ended:
        Output().say(f"Cancelling run {short_id(run)}.")
    elif run.status == "cancelled":
        Output().say(f"Cancelled run {short_id(run)}.")
    else:
        Output().say(f"Run {short_id(run)} {run.status} before it could be cancelled.")
    return process.FINE


async def suspend_or_resume(api: Api, verb: str, run_id: str, as_json: bool) -> int:
    run = await api.order(run_id, verb, None)
    if as_json:
        show_json(run)
    else:
        Output().say(f"Run {short_id(run)} is {run.status}.")
    return process.FINE


async def logs(api: Api, run_id: str, participant: str | None) -> int:
    run, out = await api.run(run_id), Output()
    names = [participant] if participant else [agent.participant_id for agent in run.agents]
    texts = {name: harmless(await api.log(run.run_id, name)).splitlines() for name in names}
    for name, lines in texts.items():
        prefix = Text() if participant else words(name, "cyan") + " | "
        for line in lines:
            out.say(prefix, line)
    if not any(texts.values()):
        Output(stderr=True).say(words(f"{participant or 'The agents'} wrote nothing."))
    return process.FINE
