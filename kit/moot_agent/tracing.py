"""Lets an author's own spans join the run's trace. Hosting exports the agent's span; the kit exports nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from moot_shared.tracing import context_of

VARIABLE = "TRACEPARENT"  # OpenTelemetry's name for it, which programs in any language can read


@contextmanager
def joined(traceparent: str | None) -> Iterator[None]:
    if traceparent:
        os.environ[VARIABLE] = traceparent
    if not (traceparent and find_spec("opentelemetry")):
        yield
        return
    from opentelemetry import context, trace

    context.attach(context_of(traceparent))
    try:
        yield
    finally:
        # A forked agent runs no exit handlers, which is where the author's provider would send its last batch.
        if flush := getattr(trace.get_tracer_provider(), "force_flush", None):
            flush()
