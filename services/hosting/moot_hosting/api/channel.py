"""The routes that agents call. `moot_shared.contracts.bootstrap` describes them."""

from typing import Any, cast

from litestar import Request, Response, Router, get, post

from moot_hosting.runs.attempt import Attempt
from moot_hosting.runs.seat import Seat
from moot_hosting.runs.worker import Worker
from moot_hosting.store.sqlite import SqliteStore
from moot_shared.contracts.bootstrap import Note
from moot_shared.web import read_json

CHANNEL_PREFIX = "/channel"


def channel_router(worker: Worker, store: SqliteStore) -> Router:
    def caller(request: Request[Any, Any, Any]) -> tuple[Attempt, Seat]:
        """The token alone says which run and which agent, so no token can name another's."""
        return worker.seat_of(request.headers.get("authorization", "").removeprefix("Bearer "))

    @get("/bundle")
    async def bundle(request: Request[Any, Any, Any]) -> Response[bytes]:
        _, seat = caller(request)
        return Response(await store.bundle(seat.agent.bundle), media_type="application/json")

    @post("/ready", status_code=204)
    async def ready(request: Request[Any, Any, Any]) -> None:
        _, seat = caller(request)
        seat.ready.set()
        await seat.released.wait()

    @post("/notes", status_code=204)
    async def notes(request: Request[Any, Any, Any]) -> None:
        attempt, seat = caller(request)
        await attempt.take_note(seat, await read_json(request, cast(type[Note], Note)))

    return Router(CHANNEL_PREFIX, route_handlers=[bundle, ready, notes], include_in_schema=False)
