"""The id that ties one request's log lines together across the services."""

from contextvars import ContextVar

CORRELATION_HEADER = "x-correlation-id"

correlation_id: ContextVar[str] = ContextVar("correlation_id", default="")
