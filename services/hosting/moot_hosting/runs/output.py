"""What agents print and say, with tokens taken out."""

import re

import msgspec

from moot_shared.contracts.wire import JsonObject
from moot_shared.redaction import REDACTED, TOKEN

KEPT_BYTES = 256 * 1024
_TAIL_LINES = 8
_TAIL_CHARACTERS = 1500

_CUT_WORD = re.compile(r"[\w.-]{0,4096}")


def redact(text: str) -> str:
    """By their form, since a process that adopts a run never knew the tokens."""
    return TOKEN.sub(REDACTED, text)


def redact_data(data: JsonObject) -> JsonObject:
    return msgspec.json.decode(redact(msgspec.json.encode(data).decode()), type=JsonObject)


class Output:
    def __init__(self) -> None:
        self._kept = bytearray()
        self._cut = False
        self.unsaved = False

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        if (excess := len(self._kept) - KEPT_BYTES) > 0:
            del self._kept[:excess]
            self._cut = True
        self.unsaved = True

    def text(self) -> str:
        text = redact(self._kept.decode(errors="replace"))
        # The cut may have gone through a token.
        return f"[earlier output dropped]\n{_CUT_WORD.sub('', text, count=1)}" if self._cut else text

    def tail(self) -> str:
        return "\n".join(self.text().strip().splitlines()[-_TAIL_LINES:])[-_TAIL_CHARACTERS:]
