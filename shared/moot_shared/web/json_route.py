"""A route decorator for the few routes that are called thousands of times a second."""

from typing import Any

import msgspec
from litestar import Litestar, Request
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp, Receive, Scope, Send

from moot_shared.web.gate import send_json


class JsonRoute(HTTPRouteHandler):
    """Like Litestar's `route`, but sends the handler's result as JSON with no Response built around it.

    So the handler cannot set headers or cookies. A result that is bytes counts as encoded already.
    """

    async def to_response(self, app: Litestar, data: Any, request: Request[Any, Any, Any]) -> ASGIApp:
        body = data if isinstance(data, bytes) else msgspec.json.encode(data)

        async def respond(scope: Scope, receive: Receive, send: Send) -> None:
            await send_json(send, self.status_code, body)

        return respond
