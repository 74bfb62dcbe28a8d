"""The checks of Redis and of the HTTP services that the settings name."""

import asyncio
import uuid
from collections.abc import Mapping
from contextlib import aclosing

import httpx
from msgspec.structs import replace
from redis import AuthenticationError, RedisError
from redis.asyncio import Redis

from moot_cli.doctor_findings import Finding, Findings
from moot_hosting.models.endpoint import Endpoint
from moot_hosting.settings import HostingSettings
from moot_shared import tracing
from moot_shared.client import ServiceClient, is_http_url
from moot_shared.contracts.model import Message, ModelRequest
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError

SECONDS = 5

_OWN_ROUTES = {"catalog": "/registry/snapshot", "compiler": "/launch/plan", "server": "/runs"}
_OK_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


async def check_redis(url: str) -> Findings:
    """By INFO, since hosted Redis services turn CONFIG off."""
    try:
        async with asyncio.timeout(SECONDS), Redis.from_url(url, retry=None) as redis:
            info = await redis.info()
    except ValueError:
        yield Finding("redis", "wrong", "REDIS_URL is not valid", "Write it as redis://:PASSWORD@HOST:PORT.")
        return
    except AuthenticationError as error:
        yield Finding("redis", "wrong", f"{url} refuses us: {error}", "Put its password in REDIS_URL.")
        return
    except (RedisError, OSError) as error:
        cause = str(error) or f"no answer within {SECONDS} s"
        yield Finding("redis", "failed", f"cannot use {url}: {cause}", "Start Redis, or correct REDIS_URL.")
        return
    yield Finding("redis", "ok", f"Redis {info['redis_version']} at {url}")
    if info.get("aof_enabled"):
        yield Finding("redis persistence", "ok", "the append-only file is on")
    else:
        detail = "the append-only file is off, so a restart of Redis loses accepted runs"
        yield Finding("redis persistence", "wrong", detail, "Start Redis with `--appendonly yes`.")
    if (policy := info.get("maxmemory_policy")) == "noeviction":
        yield Finding("redis eviction", "ok", "it evicts nothing")
    else:
        detail = f"its policy is {policy}, so it may drop runs when it is full"
        yield Finding("redis eviction", "wrong", detail, "Start Redis with `--maxmemory-policy noeviction`.")


async def check_service(name: str, url: str, key: str | None, url_setting: str, key_setting: str) -> Finding:
    """One of Moot's own: whether it is there, is the one meant, takes our key, and is ready."""
    if not is_http_url(url):
        return Finding(name, "wrong", f"{url_setting} is not a URL: {url}", "Write it as http://HOST:PORT.")
    try:
        async with aclosing(ServiceClient(f"the {name}", url, key, SECONDS)) as client:
            await client.get("/readyz", JsonObject)
            paths = (await client.get("/docs/openapi.json", JsonObject)).get("paths", {})
    except UnicodeError:
        return Finding(name, "wrong", "the API key has a character that no key has", f"Copy {key_setting} again.")
    except MootError as error:
        if error.code in (Code.UNAUTHORIZED, Code.FORBIDDEN):
            return Finding(name, "wrong", error.message, f"Set {key_setting} to one of that service's AUTH_API_KEYS.")
        return Finding(name, "failed", error.message, f"Check {url_setting}, and that service's log.")
    if _OWN_ROUTES[name] not in paths:
        return Finding(name, "wrong", f"{url} does not serve {_OWN_ROUTES[name]}", f"Correct {url_setting}.")
    return Finding(name, "ok", f"{url} is ready, and lets us in")


async def check_model(settings: HostingSettings) -> Finding:
    async def ignore(event_type: str, data: JsonObject) -> None:
        pass

    request = ModelRequest([Message("user", 'Answer with the JSON object {"ok": true}.')], _OK_SCHEMA)
    try:
        async with aclosing(Endpoint(replace(settings, moot_model_retries=0))) as endpoint:
            await endpoint.complete(request, ignore)
    except MootError as error:
        advice = "Check MOOT_MODEL_URL, MOOT_MODEL and MOOT_MODEL_API_KEY."
        return Finding("model", "wrong" if error.code is Code.INVALID_CONFIG else "failed", error.message, advice)
    return Finding("model", "ok", f"{settings.moot_model} answers")


async def check_control_plane(url: str, key: str | None) -> Finding:
    """It is asked for a run that cannot exist, which takes the key and changes nothing."""
    headers = {"authorization": f"Bearer {key or 'moot'}"}
    advice = "Check MACP_CONTROL_PLANE_URL. Runs go on without it, but the MACP console will not show them."
    try:
        async with httpx.AsyncClient(base_url=url, headers=headers, timeout=SECONDS) as http:
            status = (await http.get(f"/runs/{uuid.uuid4()}")).status_code
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        return Finding("control plane", "failed", f"cannot reach {url}: {error!r}", advice)
    if status in (401, 403):
        return Finding("control plane", "wrong", f"{url} refuses our key", "Check MACP_CONTROL_PLANE_API_KEY.")
    if status != 404:
        return Finding("control plane", "failed", f"{url} answered {status} about an unknown run", advice)
    return Finding("control plane", "ok", f"{url} answers, and lets us in")


def check_tracing(env: Mapping[str, str]) -> Finding:
    try:
        tracing.check_exporter(env)
    except MootError as error:
        return Finding("tracing", "wrong", error.message, f"Do that, or unset {tracing.ENDPOINT}.")
    return Finding("tracing", "ok", f"the exporter is set up for {env[tracing.ENDPOINT]}, which was not contacted")
