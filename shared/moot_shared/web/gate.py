"""What every request passes: correlation id, CORS, the API key, one log line, measurement and span.

It is a single raw ASGI layer because each layer costs every request, and so that streams pass unbuffered.
"""

import hmac
import logging
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from http import HTTPMethod
from time import perf_counter
from urllib.parse import urlsplit

import msgspec
from litestar.enums import ScopeType
from litestar.types import ASGIApp, Message, Receive, Scope, Send
from prometheus_client import Histogram

from moot_shared import tracing
from moot_shared.correlation import CORRELATION_HEADER, correlation_id, current_run
from moot_shared.errors import Code, MootError
from moot_shared.settings import Settings, is_loopback

KEY_HEADER = "x-api-key"

log = logging.getLogger("moot.http")

Headers = list[tuple[bytes, bytes]]

_KEY = KEY_HEADER.encode()
_CORRELATION = CORRELATION_HEADER.encode()
_PLAIN_ID = re.compile(rb"[\w.:/+=@-]{1,128}")
_PROBES = frozenset({"/healthz", "/readyz"})
_METRICS = "/metrics"
_POLLED = _PROBES | {_METRICS}
_METHODS = frozenset(method.value for method in HTTPMethod)
_DURATION = Histogram(
    "moot_http_request_duration_seconds",
    "Time from a request's arrival to the end of its answer.",
    ["service", "method", "route", "status"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60),
)


class Gate:
    def __init__(self, app: ASGIApp, name: str, settings: Settings, open_prefixes: Sequence[str]) -> None:
        self._app = app
        self._name = name
        self._keys = [key.encode() for key in settings.auth_api_keys]
        self._origins = frozenset(origin.rstrip("/").lower().encode() for origin in settings.cors_origin)
        self._open_prefixes = tuple(f"{prefix.rstrip('/')}/" for prefix in open_prefixes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != ScopeType.HTTP:
            # No service has a WebSocket route, so this is the lifespan or a certain refusal.
            await self._app(scope, receive, send)
            return
        started = perf_counter()
        method, path, headers = scope["method"], scope["path"], dict(scope["headers"])
        given = headers.get(_CORRELATION)
        request_id = given.decode() if given and _PLAIN_ID.fullmatch(given) else os.urandom(16).hex()
        added = [(_CORRELATION, request_id.encode())]
        if b"origin" in headers:
            added += self._cors_headers(headers)
        status = 500

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *added]
            await send(message)

        token, run_token = correlation_id.set(request_id), current_run.set("")  # a handler names the run that it finds
        span = None
        if tracing.tracer and path not in _POLLED:
            parent = headers.get(tracing.TRACEPARENT.encode(), b"").decode("latin-1")
            attributes = {"moot.service": self._name, "moot.correlation_id": request_id}
            span = tracing.begin("HTTP", attributes, parent, kind="SERVER")
        try:
            if method == "OPTIONS" and b"access-control-request-method" in headers:
                await _answer(send_marked, 204, _preflight_headers(headers), b"")
            elif path not in _PROBES and (error := self._refusal(method, path, headers)):
                await send_json(send_marked, error.code.status, msgspec.json.encode(error.body))
            elif span:
                with tracing.within(span):
                    await self._app(scope, receive, send_marked)
            else:
                await self._app(scope, receive, send_marked)
        finally:
            seconds = perf_counter() - started
            route = scope.get("path_template", "unmatched")
            verb = method if method in _METHODS else "other"
            _duration(self._name, verb, route, status).observe(seconds)
            if span:
                span.update_name(f"{verb} {route}")
                facts: dict[str, str | int] = {
                    "http.request.method": verb,
                    "http.route": route,
                    "http.response.status_code": status,
                }
                tracing.end(span, facts, str(status) if status >= 500 else None)
            level = logging.DEBUG if path in _POLLED and status == 200 else logging.INFO
            log.log(level, "%s %s %.200s %d %.1f ms", self._name, method, path, status, seconds * 1000)
            correlation_id.reset(token)
            current_run.reset(run_token)

    def _refusal(self, method: str, path: str, headers: dict[bytes, bytes]) -> MootError | None:
        if not self._keys:
            return self._foreign_page(method, headers)
        given = headers.get(_KEY, b"")
        if path == _METRICS and not given:  # Prometheus sends a credential as a bearer token
            scheme, _, credential = headers.get(b"authorization", b"").partition(b" ")
            given = credential.strip() if scheme.lower() == b"bearer" else b""
        # Every key is compared, so the time taken does not tell which one came close.
        if sum(hmac.compare_digest(given, key) for key in self._keys) or f"{path}/".startswith(self._open_prefixes):
            return None
        cause = "is not one of this service's keys" if given else "is missing"
        return MootError(Code.UNAUTHORIZED, f"the {KEY_HEADER} header {cause}: send one of AUTH_API_KEYS")

    def _foreign_page(self, method: str, headers: dict[bytes, bytes]) -> MootError | None:
        """Without keys, listening on loopback keeps out everyone but the pages in the user's own browser."""
        if not _names_loopback(b"//" + headers.get(b"host", b"localhost")):
            return MootError(
                Code.FORBIDDEN,
                "without API keys this service answers only as localhost or 127.0.0.1: use that, or set AUTH_API_KEYS",
            )
        origin = headers.get(b"origin")
        if origin is None or method != "POST" or _names_loopback(origin) or self._allows(origin):
            return None
        # A browser asks before it sends JSON, so this came through a proxy, such as the MACP console's.
        if headers.get(b"content-type", b"").startswith(b"application/json"):
            return None
        return MootError(Code.FORBIDDEN, "a page from another origin may not post here: add it to CORS_ORIGIN")

    def _allows(self, origin: bytes) -> bool:
        return any(fnmatchcase(origin, allowed.replace(b"[", b"[[]")) for allowed in self._origins)

    def _cors_headers(self, headers: dict[bytes, bytes]) -> Headers:
        origin = b"*" if b"*" in self._origins else headers[b"origin"]
        if not self._allows(origin):
            return [(b"vary", b"origin")]
        return [
            (b"vary", b"origin"),
            (b"access-control-allow-origin", origin),
            (b"access-control-expose-headers", _CORRELATION + b", etag, location, retry-after"),
        ]


def _preflight_headers(headers: dict[bytes, bytes]) -> Headers:
    """These grant nothing to an origin that is not also named in access-control-allow-origin."""
    return [
        (b"access-control-allow-methods", b"GET, HEAD, POST"),
        (b"access-control-allow-headers", headers.get(b"access-control-request-headers", b"")),
        (b"access-control-max-age", b"600"),
    ]


async def send_json(send: Send, status: int, body: bytes) -> None:
    await _answer(send, status, [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))], body)


async def _answer(send: Send, status: int, headers: Headers, body: bytes) -> None:
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body, "more_body": False})


@lru_cache(maxsize=64)
def _names_loopback(url: bytes) -> bool:
    try:
        return is_loopback(urlsplit(url.decode()).hostname or "")
    except ValueError:
        return False


@cache
def _duration(service: str, method: str, route: str, status: int) -> Histogram:
    return _DURATION.labels(service, method, route, status)
