"""Taking secrets out of text: those that the environment holds, and those that can be told by their form."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

REDACTED = "[redacted]"

# A JWT, or a token that opens one door of a run.
TOKEN = re.compile(r"eyJ[\w-]{8,256}+\.[\w-]{16,4096}+\.[\w-]*|moot\.[\w-]{22,128}+\.[\w-]{43}", re.ASCII)

# Up to the last @, since people leave a password's own @, / and # unescaped.
_URL_PASSWORD = re.compile(r"(://[^\s:/]{0,256}+:)(\S{1,1024})(?=@)")
_BEARER = re.compile(r"(Bearer )[\w.~+/=-]+")
_SECRET_NAMES = ("_KEY", "_KEYS", "_TOKEN", "_PASSWORD", "_SECRET")
_SHORT = 8  # a shorter secret may be part of an ordinary word, so it counts only where it stands alone


class Redactor:
    def __init__(self, env: Mapping[str, str]) -> None:
        secrets = sorted(
            {secret for each in _secrets(_mounted(env)) if (secret := each.strip())}, key=len, reverse=True
        )
        self._known = re.compile("|".join(map(_pattern, secrets))) if secrets else None

    def __call__(self, text: str) -> str:
        if self._known:
            text = self._known.sub(REDACTED, text)
        return _BEARER.sub(rf"\1{REDACTED}", TOKEN.sub(REDACTED, without_password(text)))


def without_password(text: str) -> str:
    return _URL_PASSWORD.sub(rf"\1{REDACTED}", text)


def _pattern(secret: str) -> str:
    return re.escape(secret) if len(secret) >= _SHORT else rf"(?<!\w){re.escape(secret)}(?!\w)"


def _mounted(env: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each variable, and what the file holds where NAME_FILE stands for a secret or a URL."""
    for name, value in env.items():
        yield name, value
        if (stem := name.removesuffix("_FILE")) != name and stem.endswith((*_SECRET_NAMES, "_URL")):
            with suppress(OSError, ValueError):  # the settings report a file that cannot be read
                yield stem, Path(value).read_text()


def _secrets(variables: Iterator[tuple[str, str]]) -> Iterator[str]:
    for name, value in variables:
        if name.endswith(_SECRET_NAMES):
            yield from value.split(",") if name.endswith("S") else [value]
            continue
        if name.startswith("OTEL_") and name.endswith("_HEADERS"):
            found = [header.partition("=")[2] for header in value.split(",")]
        else:
            found = [password for _, password in _URL_PASSWORD.findall(value)]
            found += re.findall(r"[?&](?:password|key|api[-_]key|token)=([^&]+)", value)
        yield from found
        yield from map(unquote, found)
