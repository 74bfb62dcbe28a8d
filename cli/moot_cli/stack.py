"""The local stack: the three services on one port, and an embedded runtime unless a real one is named."""

import gc
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from moot_catalog.app import create_app as create_catalog
from moot_catalog.settings import CatalogSettings
from moot_cli.embedded import embedded_runtime
from moot_cli.router import router
from moot_cli.server import lifespan, listen, serving, url_of
from moot_compiler.app import create_app as create_compiler
from moot_compiler.settings import CompilerSettings
from moot_hosting.app import create_app as create_hosting
from moot_hosting.settings import HostingSettings
from moot_shared.logs import start_logging
from moot_shared.settings import Settings
from moot_shared.tracing import start_tracing

# Hosting's queue is what bounds the load here, and every run's coordinator has the same name.
_RATE_LIMITS = {"MACP_SESSION_START_LIMIT_PER_MINUTE": "1000000", "MACP_MESSAGE_LIMIT_PER_MINUTE": "10000000"}


class Stack(NamedTuple):
    url: str
    catalog: CatalogSettings
    hosting: HostingSettings


@asynccontextmanager
async def local_stack(env: Mapping[str, str]) -> AsyncIterator[Stack]:
    settings = Settings.from_env(env)
    async with AsyncExitStack() as cleanup:
        listener = cleanup.enter_context(listen(settings.host, settings.port))
        url = url_of(listener)
        wired = {name: value for name, value in env.items() if value}
        wired |= {"PORT": str(listener.getsockname()[1]), "CATALOG_URL": url, "COMPILER_URL": url}
        if "MACP_RUNTIME_ADDRESS" not in wired:
            address = await cleanup.enter_async_context(embedded_runtime(_runtime_environment(wired, url)))
            wired |= {
                "MACP_RUNTIME_ADDRESS": address,
                "MACP_RUNTIME_TLS": "false",
                "MACP_RUNTIME_ALLOW_INSECURE": "true",
            }

        stack = Stack(url, CatalogSettings.from_env(wired), HostingSettings.from_env(wired))
        catalog, hosting = create_catalog(stack.catalog), create_hosting(stack.hosting)
        compiler = create_compiler(CompilerSettings.from_env(wired))
        await cleanup.enter_async_context(lifespan(catalog))
        await cleanup.enter_async_context(lifespan(compiler))
        await cleanup.enter_async_context(lifespan(hosting))
        app = router(settings, catalog, compiler, hosting)
        await cleanup.enter_async_context(serving(app, listener, hosting.drain))
        gc.freeze()
        yield stack


@asynccontextmanager
async def private_stack(env: Mapping[str, str], api_key: str) -> AsyncIterator[str]:
    """A stack for one command. It is silent unless LOG_LEVEL is set, and starts only the frameworks that it needs."""
    own = {**env, "HOST": "127.0.0.1", "PORT": "0", "AUTH_API_KEYS": api_key, "MOOT_WARM": "false"}
    if env.get("LOG_LEVEL"):
        start_logging(env)
    else:
        logging.disable()
    start_tracing("moot", env)
    async with local_stack(own) as stack:
        yield stack.url


def _runtime_environment(env: Mapping[str, str], url: str) -> dict[str, str]:
    """The runtime trusts whoever mints the agents' tokens, and nobody else."""
    minter = env.get("MACP_AUTH_SERVICE_URL", url).rstrip("/")
    ours = ("MACP_TLS_", "MACP_AUTH_JWKS_", "MACP_AUTH_TOKENS_")
    return {
        **_RATE_LIMITS,
        **{name: value for name, value in env.items() if not name.startswith(ours)},
        "MACP_BIND_ADDR": "127.0.0.1:0",
        "MACP_AUTH_ISSUER": env.get("MACP_AUTH_ISSUER", "moot"),
        "MACP_AUTH_JWKS_URL": f"{minter}/.well-known/jwks.json",
    }
