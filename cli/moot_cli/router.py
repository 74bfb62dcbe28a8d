"""One app made of the three, split by the same path prefixes as the Ingress."""

from collections.abc import Sequence
from typing import Any

import httpx
from litestar import Litestar, MediaType, Request, get

from moot_cli.server import App
from moot_shared.contracts.wire import JsonObject
from moot_shared.settings import Settings
from moot_shared.web.docs_page import DocsPage
from moot_shared.web.gate import KEY_HEADER, Gate


def router(settings: Settings, catalog: App, compiler: App, hosting: App) -> App:
    owners = dict.fromkeys(("packs", "scenarios", "agents", "registry"), catalog)
    owners |= dict.fromkeys(("docs", "docs-json"), _joint_docs(settings, (catalog, compiler, hosting)))
    owners["launch"] = compiler

    async def route(scope: Any, receive: Any, send: Any) -> None:
        await owners.get(scope["path"][1:].partition("/")[0], hosting)(scope, receive, send)

    return route


def _joint_docs(settings: Settings, services: Sequence[App]) -> App:
    async def merged() -> JsonObject:
        whole: JsonObject = {"paths": {}, "components": {"schemas": {}}}
        for service in services:
            async with httpx.AsyncClient(transport=httpx.ASGITransport(service), base_url="http://localhost") as http:
                answer = await http.get("/docs/openapi.json", headers={KEY_HEADER: settings.neighbour_key or ""})
            part = answer.raise_for_status().json()
            part["paths"] = whole["paths"] | part["paths"]
            part["components"]["schemas"] = whole["components"]["schemas"] | part["components"].get("schemas", {})
            whole = part
        whole["info"]["title"] = "Moot"
        return whole

    @get(["/docs/openapi.json", "/docs-json"])
    async def document() -> JsonObject:
        return await merged()

    @get("/docs", media_type=MediaType.HTML)
    async def page(request: Request[Any, Any, Any]) -> bytes:
        return DocsPage(path="/").render(request, await merged())

    return Gate(Litestar([document, page], openapi_config=None, logging_config=None), "docs", settings, ())
