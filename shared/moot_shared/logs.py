"""Log lines on stderr, each with the ids of the request and the run that caused it, and with no secrets."""

import logging
import os
import sys
import threading
import time
from collections.abc import Mapping
from functools import lru_cache
from json import dumps
from types import TracebackType

from moot_shared.correlation import correlation_id, current_run
from moot_shared.redaction import Redactor
from moot_shared.settings import Settings

# The playground's names for levels.
_ALIASES = {"verbose": "debug", "log": "info", "warn": "warning"}


def start_logging(env: Mapping[str, str]) -> None:
    """Reads only its own two settings, and the format first, so that a fault in any other is logged in that format."""
    configure_logging("info", json=wants_json(env))
    settings = Settings.from_env({name: env.get(name, "") for name in ("LOG_LEVEL", "MOOT_LOG_FORMAT")})
    configure_logging(settings.log_level, json=wants_json(env))


def wants_json(env: Mapping[str, str]) -> bool:
    return env.get("MOOT_LOG_FORMAT", "").strip() == "json"


def configure_logging(level: str, *, json: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines() if json else _TextLines())
    logging.basicConfig(level=_ALIASES.get(level, level).upper(), handlers=[handler], force=True)
    # The service that is called logs the request already.
    for library in ("httpx", "httpcore"):
        logging.getLogger(library).setLevel(max(logging.WARNING, logging.root.level))
    # No line shows a caller, thread or process. The logging HOWTO gives these switches under "Optimization".
    logging._srcfile = None
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    # Each of these would write to stderr in a form of its own, secrets and all.
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda raised: _log_uncaught(raised.exc_type, raised.exc_value, raised.exc_traceback)
    sys.unraisablehook = lambda raised: _log_uncaught(raised.exc_type, raised.exc_value, raised.exc_traceback)


def _log_uncaught(kind: type[BaseException], error: BaseException | None, _: TracebackType | None) -> None:
    logging.getLogger("moot").error("uncaught %s", kind.__name__, exc_info=error)


class _Lines(logging.Formatter):
    def __init__(self) -> None:
        super().__init__()
        self._redact = Redactor(os.environ)

    def _message(self, record: logging.LogRecord) -> str:
        return self._redact(record.getMessage())

    def _traceback(self, record: logging.LogRecord) -> str:
        return self._redact(self.formatException(record.exc_info)) if record.exc_info else ""


class _TextLines(_Lines):
    def format(self, record: logging.LogRecord) -> str:
        request = f" [{current}]" if (current := correlation_id.get()) else ""
        line = f"{_timestamp(record)} {record.levelname} {record.name}{request} {_printable(self._message(record))}"
        if record.exc_info:
            line += "".join(f"\n  {_printable(part)}" for part in self._traceback(record).split("\n"))
        return line


class _JsonLines(_Lines):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": _timestamp(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._message(record),
        }
        if current := correlation_id.get():
            entry["correlationId"] = current
        if current := current_run.get():
            entry["runId"] = current
        if record.exc_info:
            entry["exception"] = self._traceback(record)
        return dumps(entry)  # in ASCII, so that no character of a user's can end the line or fail to encode


def _printable(text: str) -> str:
    """Users' text must neither start a line of its own nor steer a terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _timestamp(record: logging.LogRecord) -> str:
    return f"{_second(int(record.created))}.{int(record.msecs):03d}Z"


@lru_cache(maxsize=1)
def _second(epoch: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(epoch))
