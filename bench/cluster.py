"""Catalog, compiler and several hosting processes, on a real Redis and the Rust runtime."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from bench.servers import PACKS, Running, server
from moot_hosting.tokens.own_key import OwnKey, ensure_key

_MOOT = str(Path(sys.executable).with_name("moot"))
_RUNTIME = ["sh", "-c", 'MACP_BIND_ADDR="127.0.0.1:$0" exec macp-runtime >&2']


@contextmanager
def replicas(count: int, **env: str) -> Iterator[tuple[list[Running], Running]]:
    """Yields the hosting processes, and Redis."""
    if missing := [tool for tool in ("redis-server", "macp-runtime") if not shutil.which(tool)]:
        sys.exit(f"needs {' and '.join(missing)} on the PATH")
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        key = ensure_key(Path(folder, "key.pem"))
        persistent = ["--dir", folder, "--appendonly", "yes", "--save", "", "--logfile", "log"]
        redis = cleanup.enter_context(server(["redis-server", *persistent, "--bind", "127.0.0.1", "--port"]))
        runtime_settings = {
            "MACP_ALLOW_INSECURE": "1",
            "MACP_DATA_DIR": f"{folder}/runtime",
            "MACP_AUTH_ISSUER": "moot",
            "MACP_AUTH_JWKS_JSON": json.dumps(OwnKey(key, "", "").jwks()),
            "MACP_SESSION_START_LIMIT_PER_MINUTE": "1000000",
            "MACP_MESSAGE_LIMIT_PER_MINUTE": "10000000",
            "MACP_SHUTDOWN_DRAIN_SECS": "1",
        }
        runtime = cleanup.enter_context(server(_RUNTIME, runtime_settings))
        shared = {"PACKS_DIR": str(PACKS), "REDIS_URL": redis.url.replace("http", "redis"), "MOOT_WARM": "false", **env}

        def serve(name: str, **own: str) -> Running:
            service = cleanup.enter_context(server([_MOOT, "serve", name, "--port"], shared | own))
            httpx.get(f"{service.url}/readyz", timeout=60, trust_env=False).raise_for_status()
            return service

        hosting = {
            "COMPILER_URL": serve("compiler", CATALOG_URL=serve("catalog").url).url,
            "MOOT_DATA_DIR": folder,
            "MOOT_SIGNING_KEY_FILE": str(key),
            "MACP_RUNTIME_ADDRESS": runtime.url.removeprefix("http://"),
            "MACP_RUNTIME_TLS": "false",
            "MACP_RUNTIME_ALLOW_INSECURE": "true",
        }
        yield [serve("hosting", **hosting) for _ in range(count)], redis
