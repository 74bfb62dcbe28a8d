"""The catalog's HTTP routes."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

from litestar import Request, Response, get, head, post
from litestar.openapi.datastructures import ResponseSpec
from litestar.params import FromPath, FromQuery
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp

from moot_catalog.publication import Publication
from moot_catalog.publisher import Publisher
from moot_catalog.settings import CatalogSettings
from moot_shared.contracts.listings import AgentProfile, LaunchSchema, ScenarioSummary
from moot_shared.contracts.snapshot import Pack, Problem, ScenarioRef, Snapshot
from moot_shared.web import JsonRoute, create_service

_LAUNCH_SCHEMA = "/packs/{pack:str}/scenarios/{scenario:str}/versions/{version:str}/launch-schema"
_SNAPSHOT = "/registry/snapshot"


def create_app(settings: CatalogSettings) -> ASGIApp:
    publisher = Publisher(settings)

    @_listing("/packs", "The packs", list[Pack])
    async def list_packs() -> bytes:
        return (await publisher.listed()).packs

    @_listing("/packs/{pack:str}/scenarios", "The scenarios of one pack", list[ScenarioSummary])
    async def list_pack_scenarios(pack: FromPath[str]) -> bytes:
        return (await publisher.listed()).scenarios_of(pack)

    @_listing("/scenarios", "The scenarios of all packs", list[ScenarioSummary])
    async def list_scenarios() -> bytes:
        return (await publisher.listed()).scenarios

    @_listing(_LAUNCH_SCHEMA, "A scenario's input form, defaults and participants", LaunchSchema)
    async def get_launch_schema(
        pack: FromPath[str], scenario: FromPath[str], version: FromPath[str], template: FromQuery[str | None] = None
    ) -> bytes:
        return (await publisher.listed()).launch_schema(ScenarioRef(pack, scenario, version), template or None)

    @_listing("/agents", "The agents, each with the scenarios that it takes part in", list[AgentProfile])
    async def list_agents() -> bytes:
        return (await publisher.listed()).agents

    @_listing("/agents/{ref:str}", "One agent, with the scenarios that it takes part in", AgentProfile)
    async def get_agent(ref: FromPath[str]) -> bytes:
        return (await publisher.listed()).agent(ref)

    @_listing("/registry/problems", "Every mistake in the packs", list[Problem])
    async def list_problems() -> bytes:
        return (await publisher.current()).problems

    @get(_SNAPSHOT, responses={200: ResponseSpec(Snapshot, False, "All packs; the ETag is the SHA-256 of the body")})
    async def get_snapshot(request: Request[Any, Any, Any]) -> ASGIResponse:
        publication = await publisher.current()
        status, headers = _freshness(request, publication)
        return ASGIResponse(body=publication.snapshot if status == 200 else b"", status_code=status, headers=headers)

    @head(_SNAPSHOT, include_in_schema=False)
    async def head_snapshot(request: Request[Any, Any, Any]) -> Response[None]:
        publication = await publisher.current()
        status, headers = _freshness(request, publication)
        return Response(None, status_code=status, headers=headers | {"content-length": str(len(publication.snapshot))})

    @post("/registry/invalidate", summary="Read every pack file again", status_code=204)
    async def invalidate() -> None:
        await publisher.invalidate()

    @asynccontextmanager
    async def loaded() -> AsyncIterator[None]:
        async with aclosing(publisher):
            await publisher.current()
            yield

    listings = [list_packs, list_pack_scenarios, list_scenarios, get_launch_schema, list_agents, get_agent]
    registry = [list_problems, get_snapshot, head_snapshot, invalidate]
    return create_service("catalog", settings, [*listings, *registry], lifespan=[loaded])


def _listing(path: str, summary: str, shape: Any) -> Callable[[Any], Any]:
    """A GET route that answers with bytes, and documents the shape that they were encoded from."""
    return JsonRoute(path, http_method="GET", summary=summary, responses={200: ResponseSpec(shape, False, summary)})


def _freshness(request: Request[Any, Any, Any], publication: Publication) -> tuple[int, dict[str, str]]:
    """The status and headers for a caller that may already hold the snapshot."""
    etag = f'"{publication.digest}"'
    held = {tag.strip().removeprefix("W/") for tag in request.headers.get("if-none-match", "").split(",")}
    return 304 if held & {etag, "*"} else 200, {"etag": etag, "cache-control": "no-cache"}
