"""What an agent prints: the end of it, with its secrets taken out."""

from collections.abc import Iterable

KEPT_BYTES = 256 * 1024
_TAIL_LINES = 8
_TAIL_CHARACTERS = 1500


class Output:
    def __init__(self, secrets: Iterable[str]) -> None:
        # A JWT's signature alone is enough to rebuild it, so each part is a secret.
        self._secrets = [part for secret in secrets for part in (secret, secret.rpartition(".")[2]) if part]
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
        text = self._kept.decode(errors="replace")
        for secret in self._secrets:
            text = text.replace(secret, "[redacted]")
        if self._dropped:  # the cut may have gone through a secret
            return f"[earlier output dropped]\n{text[max(map(len, self._secrets), default=0) :]}"
        return text

    def tail(self) -> str:
        return "\n".join(self.text().strip().splitlines()[-_TAIL_LINES:])[-_TAIL_CHARACTERS:]
