"""Calls to the operator's endpoint, retried within a budget. The key goes nowhere else."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from email.utils import mktime_tz, parsedate_tz

import httpx
import msgspec
import tenacity

from moot_hosting.models.dialect import read_reply, request_body
from moot_hosting.settings import HostingSettings
from moot_shared.contracts.model import ModelReply, ModelRequest
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError

Report = Callable[[str, JsonObject], Awaitable[None]]  # adds an event of this type to the run

_BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=15) + tenacity.wait_random(0, 0.25)
_ADVICE = {
    400: "if it cannot follow a JSON Schema, set MOOT_MODEL_ANSWERS to tool or text",
    401: "check MOOT_MODEL_API_KEY",
    403: "check MOOT_MODEL_API_KEY",
    404: "check MOOT_MODEL, and MOOT_MODEL_URL, which usually ends in /v1",
}


class _Failure(Exception):
    def __init__(self, what: str, *, passing: bool = False, retry_after: float = 0) -> None:
        super().__init__(what)
        self.passing = passing
        self.retry_after = retry_after


class Endpoint:
    def __init__(self, settings: HostingSettings) -> None:
        self._settings = settings
        self._url = _completions_url(settings.moot_model_url or "")
        self._key = settings.moot_model_api_key or ""
        if not settings.moot_model:
            raise MootError(Code.INVALID_CONFIG, "MOOT_MODEL_URL is set, so name the model in MOOT_MODEL")
        if not (self._key.isascii() and self._key.isprintable()):
            raise MootError(Code.INVALID_CONFIG, "MOOT_MODEL_API_KEY has a character that no key has; copy it again")
        headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {self._key}"} if self._key else {})
        # `complete` keeps the deadline, and the run slots bound the number of calls.
        self._http = httpx.AsyncClient(headers=headers, timeout=None, limits=httpx.Limits(max_connections=None))

    async def aclose(self) -> None:
        await self._http.aclose()

    async def complete(self, request: ModelRequest, report: Report) -> ModelReply:
        """Reports each wait as `agent.backoff`, and the call itself as `model.call`, however it ends."""
        began, seconds = time.monotonic(), self._settings.moot_model_timeout_ms / 1000
        reply, failure, tries = ModelReply(), None, 0

        async def announce(state: tenacity.RetryCallState) -> None:
            wait = {"reason": f"the model {_failure_in(state)}", "seconds": round(state.upcoming_sleep, 2)}
            await report("agent.backoff", wait)

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(lambda error: isinstance(error, _Failure) and error.passing),
            wait=lambda state: _failure_in(state).retry_after or _BACKOFF(state),
            stop=tenacity.stop_after_attempt(1 + self._settings.moot_model_retries)
            | tenacity.stop_before_delay(seconds),
            before_sleep=announce,
            reraise=True,
        )
        try:
            async with asyncio.timeout(seconds):
                async for attempt in retrying:
                    with attempt:
                        tries += 1
                        reply = await self._post(request)
        except TimeoutError:
            failure = f"did not answer within {seconds:g} s (MOOT_MODEL_TIMEOUT_MS)"
        except _Failure as error:
            asked = f", and asked for a wait of {error.retry_after:g} s" if error.retry_after else ""
            spent = f"{asked}; gave up at try {tries} (MOOT_MODEL_RETRIES, MOOT_MODEL_TIMEOUT_MS)"
            failure = f"{error}{spent if error.passing else ''}"
        call = {
            "model": self._settings.moot_model,
            "inputTokens": reply.input_tokens,
            "outputTokens": reply.output_tokens,
            "finishReason": reply.finish_reason,
            "tries": tries,
            "durationMs": round((time.monotonic() - began) * 1000),
            "error": failure,
        }
        await report("model.call", call)
        if failure:
            raise MootError(Code.MODEL_FAILED, f"the model '{self._settings.moot_model}' {failure}")
        return reply

    async def _post(self, request: ModelRequest) -> ModelReply:
        settings = self._settings
        asked = request_body(request, settings.moot_model_answers)
        body = settings.moot_model_options | asked | {"model": settings.moot_model, "stream": False}
        try:
            response = await self._http.post(self._url, content=msgspec.json.encode(body))
        except httpx.RequestError as error:
            what = f"could not be reached at {self._url.netloc.decode()} ({self._quote(repr(error))})"
            raise _Failure(what, passing=True) from error
        if (status := response.status_code) != 200:
            detail = "" if status == 401 else self._quote(response.text)  # providers quote part of a wrong key
            what = "; ".join(filter(None, [f"answered {status} {detail}".strip(), _ADVICE.get(status)]))
            passing = status in (408, 429) or status >= 500
            raise _Failure(what, passing=passing, retry_after=_seconds(response.headers.get("retry-after", "")))
        try:
            return read_reply(response.content, request)
        except (msgspec.DecodeError, ValueError) as error:
            raise _Failure(f"answered with no chat completion ({error}): {self._quote(response.text)}") from error

    def _quote(self, text: str) -> str:
        return " ".join((text.replace(self._key, "[redacted]") if self._key else text)[:300].split())


def _completions_url(base: str) -> httpx.URL:
    wrong = MootError(Code.INVALID_CONFIG, "MOOT_MODEL_URL is not an http(s) URL, such as http://127.0.0.1:8080/v1")
    try:
        url = httpx.URL(base)
    except httpx.InvalidURL as error:
        raise wrong from error
    if url.scheme not in ("http", "https") or not url.host:
        raise wrong
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")


def _failure_in(state: tenacity.RetryCallState) -> _Failure:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, _Failure)
    return error


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds or a date. 0 where it is neither."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date else 0
