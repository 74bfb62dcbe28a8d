"""What agents print and say, with the run's secrets taken out."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from moot_shared.contracts.run import Event

KEPT_BYTES = 256 * 1024
_TAIL_LINES = 8
_TAIL_CHARACTERS = 1500


class Secrets:
    def __init__(self, tokens: Iterable[str]) -> None:
        # A JWT's signature alone is enough to rebuild it, so that is a secret too.
        self._secrets = [part for token in tokens for part in (token, token.rpartition(".")[2]) if part]
        self.longest = max(map(len, self._secrets), default=0)

    def hide(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[redacted]")
        return text

    def hide_in(self, event: Event) -> Event:
        return replace(event, data=msgspec.json.decode(self.hide(msgspec.json.encode(event.data).decode())))


class Output:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._kept = bytearray()
        self._dropped = 0
        self.unsaved = False

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        if (excess := len(self._kept) - KEPT_BYTES) > 0:
            del self._kept[:excess]
            self._dropped += excess
        self.unsaved = True

    def text(self) -> str:
        text = self._secrets.hide(self._kept.decode(errors="replace"))
        if self._dropped:  # the cut may have gone through a secret
            return f"[earlier output dropped]\n{text[self._secrets.longest :]}"
        return text

    def tail(self) -> str:
        return "\n".join(self.text().strip().splitlines()[-_TAIL_LINES:])[-_TAIL_CHARACTERS:]
