"""Moot's HTTP API, as the commands use it."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from urllib.parse import quote

import msgspec

from moot_shared.client import ServiceClient
from moot_shared.contracts.launch import CompileRequest
from moot_shared.contracts.listings import LaunchSchema, ScenarioSummary
from moot_shared.contracts.run import CancelRequest, Event, Run, RunPage, RunRequest
from moot_shared.contracts.snapshot import Problem, ScenarioRef
from moot_shared.errors import Code, ErrorBody, MootError, did_you_mean
from moot_shared.versions import precedence

_PAGE = 100
_HOLD_SECONDS = 20  # within the client's own timeout
_RETRY_PAUSES = (0.1, 0.5, 1, 2)


class _Refused(msgspec.Struct, frozen=True):
    """The part of a snapshot that names the scenarios which are too broken to be listed."""

    refusals: dict[str, ErrorBody]


def _path(*segments: str) -> str:
    # Dots too, or a segment of ".." would climb out of the route.
    return "".join("/" + quote(segment, safe="", errors="replace").replace(".", "%2E") for segment in segments)


class Api:
    def __init__(self, client: ServiceClient) -> None:
        self._client = client

    async def scenarios(self) -> list[ScenarioSummary]:
        return await self._client.get("/scenarios", list[ScenarioSummary])

    async def problems(self) -> list[Problem]:
        return await self._client.get("/registry/problems", list[Problem])

    async def resolve(self, text: str) -> ScenarioRef:
        """A ref without a version means the newest, even a broken one: an older one must never run in its place."""
        if "@" in text:
            return ScenarioRef.parse(text)
        known = {f"{each.pack_slug}/{each.scenario}": each.versions for each in await self.scenarios()}
        versions = known.get(text, [])[:1]
        errors = [problem for problem in await self.problems() if problem.severity == "error"]
        if errors:
            refused = (await self._client.get("/registry/snapshot", _Refused)).refusals
            versions += [ref.removeprefix(f"{text}@") for ref in refused if ref.startswith(f"{text}@")]
        if versions:
            return ScenarioRef.parse(f"{text}@{max(versions, key=precedence)}")
        if broken := [str(error) for error in errors if error.path.split("/")[0] == text.split("/")[0]]:
            message = "\n".join([f"{text} is not among the scenarios that loaded. Its pack has errors:", *broken])
            raise MootError(Code.INVALID_PACK_DATA, message)
        partly = [ref for ref in known if text in ref.split("/")]
        hint = f"; did you mean '{partly[0]}'?" if partly else did_you_mean(text, known)
        raise MootError(Code.SCENARIO_NOT_FOUND, f"scenario not found: {text}{hint}")

    async def launch_schema(self, ref: ScenarioRef, template: str | None) -> LaunchSchema:
        path = _path("packs", ref.pack, "scenarios", ref.scenario, "versions", ref.version, "launch-schema")
        return await self._client.get(path, LaunchSchema, {"template": template} if template else None)

    async def compile(self, request: CompileRequest, session_id: str | None) -> object:
        """Untyped, so that nothing is added or dropped."""
        query = None if session_id is None else {"sessionId": session_id}
        async with self._client.stream("POST", "/launch/compile", body=request, params=query) as response:
            return msgspec.json.decode(await response.aread())

    async def start(self, request: RunRequest) -> Run:
        # A key of its own, so that a key in the pack does not answer this command with an earlier run.
        return await self._client.post("/runs", request, Run, {"Idempotency-Key": str(uuid.uuid4())})

    async def run(self, run_id: str) -> Run:
        return await self._client.get(_path("runs", run_id), Run)

    async def ended(self, run: Run) -> Run:
        while not run.ended:
            run = await self._client.get(_path("runs", run.run_id), Run, {"wait": _HOLD_SECONDS})
        return run

    async def runs(self, status: str | None, scenario: str | None, limit: int) -> list[Run]:
        found: list[Run] = []
        cursor = None
        while len(found) < limit:
            query = {"status": status, "scenario": scenario, "cursor": cursor, "limit": min(_PAGE, limit - len(found))}
            page = await self._client.get("/runs", RunPage, {key: str(value) for key, value in query.items() if value})
            found += page.runs
            if not (cursor := page.next_cursor):
                break
        return found

    async def cancel(self, run_id: str, reason: str | None) -> Run:
        return await self.order(run_id, "cancel", reason)

    async def order(self, run_id: str, verb: str, reason: str | None) -> Run:
        return await self._client.post(_path("runs", run_id, verb), CancelRequest(reason), Run)

    async def log(self, run_id: str, participant: str) -> str:
        async with self._client.stream("GET", _path("runs", run_id, "logs", participant)) as response:
            return (await response.aread()).decode(errors="replace")

    async def events(self, run_id: str) -> AsyncIterator[Event]:
        """Each event once, up to the last. A connection that drops is taken up where it left off."""
        after, pauses = 0, iter(_RETRY_PAUSES)
        while True:
            cause, finished = "the stream ended early", False
            try:
                async for event in self._stream(run_id, after):
                    after, pauses, finished = event.id, iter(_RETRY_PAUSES), event.type in ("run.complete", "run.error")
                    yield event
            except MootError as error:
                if error.code is not Code.SERVICE_UNAVAILABLE:
                    raise
                cause = error.message
            if finished:
                return
            if (pause := next(pauses, None)) is None:
                message = f"lost sight of run {run_id}: {cause}\nIt may still be going: try `moot watch {run_id[:8]}`."
                raise MootError(Code.SERVICE_UNAVAILABLE, message)
            await asyncio.sleep(pause)

    async def _stream(self, run_id: str, after: int) -> AsyncIterator[Event]:
        headers = {"Last-Event-ID": str(after)} if after else None
        async with self._client.stream("GET", _path("runs", run_id, "events"), headers=headers) as response:
            rest = b""
            # httpx's own line reader also breaks at U+2028 and its kin, which an agent's text may hold.
            async for chunk in response.aiter_bytes():
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    if line.startswith(b"data:"):
                        yield msgspec.json.decode(line.removeprefix(b"data:"), type=Event)
