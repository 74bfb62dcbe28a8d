"""A service: its own routes, plus probes, metrics and docs, behind the gate."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version

import prometheus_client
from litestar import Litestar, MediaType, Response, get
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from litestar.types import ASGIApp, ControllerRouterHandler

from moot_shared.contracts.wire import JsonObject
from moot_shared.settings import Settings
from moot_shared.web.docs_page import DocsPage
from moot_shared.web.gate import KEY_HEADER, Gate
from moot_shared.web.refusals import answer_exception

Lifespan = Callable[[], AbstractAsyncContextManager[object]]


def create_service(
    name: str,
    settings: Settings,
    route_handlers: Sequence[ControllerRouterHandler],
    *,
    lifespan: Sequence[Lifespan] = (),
    ready: Callable[[], Awaitable[object]] | None = None,
    gauges: Callable[[], Awaitable[prometheus_client.CollectorRegistry]] | None = None,
    open_prefixes: Sequence[str] = (),
) -> ASGIApp:
    """`ready` raises a MootError while the service cannot work. Paths under `open_prefixes` need no API key.

    `gauges` gives the metrics that are read at each scrape.
    """

    @get("/healthz", summary="Whether the process is alive")
    async def healthz() -> JsonObject:
        return {"ok": True, "service": name}

    @get("/readyz", summary="Whether the service can do its work")
    async def readyz() -> JsonObject:
        if ready:
            await ready()
        return {"ok": True, "service": name}

    @get("/metrics", summary="Prometheus metrics of the whole process", media_type="text/plain")
    async def metrics() -> Response[bytes]:
        registries = [prometheus_client.REGISTRY, *([await gauges()] if gauges else [])]
        return Response(
            b"".join(map(prometheus_client.generate_latest, registries)), media_type="text/plain; version=0.0.4"
        )

    app = Litestar(
        [*route_handlers, healthz, readyz, metrics],
        lifespan=[_ignoring_app(factory) for factory in lifespan],
        # Litestar looks a 500 up by its status before it tries the exception's base classes.
        exception_handlers={Exception: answer_exception, 500: answer_exception},
        openapi_config=OpenAPIConfig(
            title=f"Moot {name}",
            version=version("macp-moot"),
            path="/docs",
            render_plugins=[DocsPage(path="/"), JsonRenderPlugin(media_type=MediaType.JSON)],
            use_handler_docstrings=True,
            components=Components(
                security_schemes={"apiKey": SecurityScheme("apiKey", name=KEY_HEADER, security_scheme_in="header")}
            ),
            security=[{"apiKey": []}] if settings.auth_api_keys else None,
        ),
        # Litestar's own would replace the handlers of the whole process.
        logging_config=None,
        debug=False,
    )
    return Gate(app, name, settings, open_prefixes)


def _ignoring_app(factory: Lifespan) -> Callable[[Litestar], AbstractAsyncContextManager[object]]:
    return lambda _app: factory()
