"""Log lines on stderr, each with the correlation id of the request that caused it."""

import logging
import time
from functools import lru_cache

import msgspec

from moot_shared.correlation import correlation_id

# The playground's names for levels.
_ALIASES = {"verbose": "debug", "log": "info", "warn": "warning"}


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


class _TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        request = f" [{current}]" if (current := correlation_id.get()) else ""
        line = f"{_timestamp(record)} {record.levelname} {record.name}{request} {_printable(record.getMessage())}"
        if record.exc_info:
            line += "".join(f"\n  {_printable(part)}" for part in self.formatException(record.exc_info).split("\n"))
        return line


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": _timestamp(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if current := correlation_id.get():
            entry["correlationId"] = current
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return msgspec.json.encode(entry).decode()


def _printable(text: str) -> str:
    """Users' text must neither start a line of its own nor steer a terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _timestamp(record: logging.LogRecord) -> str:
    return f"{_second(int(record.created))}.{int(record.msecs):03d}Z"


@lru_cache(maxsize=1)
def _second(epoch: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(epoch))
