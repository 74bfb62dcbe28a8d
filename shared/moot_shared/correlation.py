"""The ids that tie log lines together: one request's across the services, and one run's."""

from contextvars import ContextVar

CORRELATION_HEADER = "x-correlation-id"

correlation_id: ContextVar[str] = ContextVar("correlation_id", default="")
current_run: ContextVar[str] = ContextVar("current_run", default="")
