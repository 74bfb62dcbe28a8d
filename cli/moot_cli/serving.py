"""The commands that serve until they are told to stop. Each loads only the parts that it serves."""

import gc
import logging
import os
from collections.abc import Mapping
from contextlib import AsyncExitStack
from importlib import import_module
from typing import TYPE_CHECKING

from rich.text import Text

from moot_cli.process import BAD_INPUT, FAILED, FINE, Stop
from moot_cli.server import lifespan, listen, serving, url_of
from moot_cli.terminal import Output, words
from moot_shared.errors import Code, MootError
from moot_shared.logs import start_logging, wants_json
from moot_shared.settings import is_loopback
from moot_shared.tracing import start_tracing

if TYPE_CHECKING:
    from moot_cli.stack import Stack

log = logging.getLogger("moot")


async def serve(stop: Stop, part: str | None, env: Mapping[str, str]) -> int:
    """One part, or with None all of them."""
    if wants_json(env):
        os.environ["GRPC_VERBOSITY"] = "NONE"  # its C core writes straight to stderr, and reads this on import
    try:
        start_logging(env)
        if part == "runtime":
            return await _runtime(stop, env)
        start_tracing(f"moot-{part}" if part else "moot", env)
        return await (_service(stop, part, env) if part else _up(stop, env))
    except MootError as error:
        if not wants_json(env):
            raise
        log.error("cannot serve: %s", error)
        return BAD_INPUT if error.code is Code.INVALID_CONFIG else FAILED


def _announce(text: str, env: Mapping[str, str]) -> None:
    if wants_json(env):
        log.info("%s", text)
    else:
        Output(stderr=True).say(text)


async def _up(stop: Stop, env: Mapping[str, str]) -> int:
    from moot_cli.discovery import announced
    from moot_cli.stack import local_stack

    async with local_stack(env) as stack:
        with announced(env, stack.url):
            if wants_json(env):
                log.info("Moot is up at %s", stack.url)
            else:
                _welcome(stack, env)
            await stop
    return FINE


def _welcome(stack: "Stack", env: Mapping[str, str]) -> None:
    out = Output(stderr=True)
    out.say(Text("Moot is up at ", "bold"), Text(stack.url, "bold cyan"))
    kind = "" if env.get("MACP_RUNTIME_ADDRESS") else " (embedded)"
    facts = {
        "API docs": f"{stack.url}/docs",
        "Packs": stack.catalog.packs_dir,
        "Data": stack.hosting.moot_data_dir,
        "Runtime": f"{stack.hosting.macp_runtime_address}{kind}",
    }
    out.rows([(Text(label, "dim"), words(value)) for label, value in facts.items()], indent=2)
    out.say(f"Try `moot list --url {stack.url}` in another terminal. Ctrl-C stops Moot.")


async def _service(stop: Stop, name: str, env: Mapping[str, str]) -> int:
    settings = getattr(import_module(f"moot_{name}.settings"), f"{name.title()}Settings").from_env(env)
    async with AsyncExitStack() as cleanup:
        listener = cleanup.enter_context(listen(settings.host, settings.port))
        bound = type(settings).from_env({**env, "PORT": str(listener.getsockname()[1])})
        app = import_module(f"moot_{name}.app").create_app(bound)
        await cleanup.enter_async_context(lifespan(app))
        drain = app.drain if name == "hosting" else None
        await cleanup.enter_async_context(serving(app, listener, drain, linger=not is_loopback(settings.host)))
        gc.freeze()
        _announce(f"Moot's {name} service is up at {url_of(listener)}", env)
        await stop
    return FINE


async def _runtime(stop: Stop, env: Mapping[str, str]) -> int:
    from moot_cli.embedded import embedded_runtime

    async with embedded_runtime(env) as address:
        _announce(f"Moot's embedded MACP runtime is up at {address}", env)
        await stop
    return FINE
