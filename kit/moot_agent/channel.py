"""The agent's line to hosting. It uses http.client, which costs a forked agent next to nothing."""

import contextlib
import http.client
import time
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from moot_agent.errors import AgentError
from moot_shared.contracts.agent import Bundle
from moot_shared.contracts.bootstrap import Note
from moot_shared.contracts.model import ModelReply, ModelRequest
from moot_shared.errors import ErrorBody

TIMEOUT_SECONDS = 60
_BUNDLE = msgspec.json.Decoder(Bundle)
_REPLY = msgspec.json.Decoder(ModelReply)
_PAUSES = (0.1, 0.2, 0.5, *[1] * 60)


class _Away(AgentError):
    pass


class Channel:
    def __init__(self, url: str, token: str, traceparent: str | None = None) -> None:
        self._url = urlsplit(url)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        if traceparent:
            self._headers["traceparent"] = traceparent

    def fetch_bundle(self) -> Bundle:
        return _BUNDLE.decode(self._call("GET", "/bundle"))

    def ready(self) -> None:
        """Returns once all agents are ready and hosting observes the session. Hosting keeps that deadline."""
        self._call("POST", "/ready", timeout=None)

    def post(self, note: Note) -> None:
        self._call("POST", "/notes", msgspec.json.encode(note))

    def call_model(self, request: ModelRequest) -> ModelReply:
        """Hosting keeps the deadline and does the retrying."""
        return _REPLY.decode(self._call("POST", "/model", msgspec.json.encode(request), timeout=None))

    def _call(
        self, method: str, path: str, body: bytes | None = None, timeout: float | None = TIMEOUT_SECONDS
    ) -> bytes:
        """A replica that is stopping, or has lost its store, is no reason to fail: another one answers soon."""
        for pause in _PAUSES:
            with contextlib.suppress(_Away):
                return self._call_once(method, path, body, timeout)
            time.sleep(pause)
        return self._call_once(method, path, body, timeout)

    def _call_once(self, method: str, path: str, body: bytes | None, timeout: float | None) -> bytes:
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        connection = kind(self._url.netloc, timeout=timeout)
        try:
            connection.request(method, self._url.path.rstrip("/") + path, body, self._headers)
            response = connection.getresponse()
            answer = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise _Away(f"cannot reach hosting at {self._url.netloc} for {method} {path}: {error}") from error
        finally:
            connection.close()
        if response.status >= 300:
            fault = _Away if response.status == http.client.SERVICE_UNAVAILABLE else AgentError
            raise fault(f"hosting answered {method} {path} with {response.status}: {_explanation(answer)}")
        return answer


def _explanation(body: bytes) -> str:
    try:
        return msgspec.json.decode(body, type=ErrorBody).message
    except msgspec.DecodeError:  # a proxy's page
        return body[:500].decode(errors="replace")


def unpack(bundle: Bundle, folder: Path) -> None:
    folder.mkdir()
    for name, content in bundle.files.items():
        path = folder / name
        if ".." in path.relative_to(folder).parts:
            raise AgentError(f"the bundle's file '{name}' lies outside the agent's folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if name in bundle.executables:
            path.chmod(0o700)
