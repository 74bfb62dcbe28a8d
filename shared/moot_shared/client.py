"""Calls to a Moot service, whose refusals come back as the errors that they were raised as."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TypeVar

import httpx
import msgspec

from moot_shared.correlation import CORRELATION_HEADER, correlation_id
from moot_shared.errors import Code, ErrorBody, MootError
from moot_shared.redaction import without_password
from moot_shared.tracing import TRACEPARENT, traceparent

T = TypeVar("T")


def is_http_url(url: str) -> bool:
    try:
        parsed = httpx.URL(url)
        return parsed.scheme in ("http", "https") and bool(parsed.host) and (parsed.port or 0) < 65536
    except httpx.InvalidURL:
        return False


class ServiceClient:
    def __init__(self, name: str, url: str, api_key: str | None, timeout: float = 30) -> None:
        self._name = f"{name} at {without_password(url)}"
        self._http = httpx.AsyncClient(
            base_url=url,
            headers={"x-api-key": api_key} if api_key else {},
            timeout=httpx.Timeout(timeout, connect=5),
            # Loading the trust store takes longer than a whole run, and plain HTTP has no use for it.
            verify=url.startswith("https:"),
            # A proxy from the environment must never see the key on its way to a neighbour.
            trust_env=url.startswith("https:"),
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    async def get(self, path: str, kind: type[T], params: Mapping[str, str | float] | None = None) -> T:
        async with self.stream("GET", path, params=params) as response:
            return self._decode(await response.aread(), kind)

    async def post(self, path: str, body: object, kind: type[T], headers: Mapping[str, str] | None = None) -> T:
        async with self.stream("POST", path, body=body, headers=headers) as response:
            return self._decode(await response.aread(), kind)

    @asynccontextmanager
    async def stream(
        self,
        method: str,
        path: str,
        *,
        body: object = None,
        params: Mapping[str, str | float] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> AsyncIterator[httpx.Response]:
        """Yields any answer below 400, unread."""
        sent = {"content-type": "application/json", **(headers or {})}
        if current := correlation_id.get():
            sent[CORRELATION_HEADER] = current
        if parent := traceparent():
            sent[TRACEPARENT] = parent
        content = None if body is None else msgspec.json.encode(body)
        try:
            async with self._http.stream(method, path, content=content, params=params, headers=sent) as response:
                if response.is_error:
                    if content := await response.aread():
                        raise MootError.from_body(self._decode(content, ErrorBody))
                    raise MootError(Code.SERVICE_UNAVAILABLE, f"{self._name} answered {response.status_code}")
                yield response
        except httpx.TransportError as error:
            cause = str(error) or type(error).__name__
            raise MootError(Code.SERVICE_UNAVAILABLE, f"cannot reach {self._name}: {cause}") from error

    def _decode(self, content: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(content or b"null", type=kind)
        except msgspec.DecodeError as error:
            message = f"{self._name} did not answer as Moot does ({error}): {content[:120]!r}"
            raise MootError(Code.SERVICE_UNAVAILABLE, message) from error
