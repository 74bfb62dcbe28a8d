"""OpenTelemetry spans. Until `start_tracing` finds an endpoint, none of OpenTelemetry is imported."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from moot_shared.errors import Code, MootError

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.trace import Span, Tracer

TRACEPARENT = "traceparent"
ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT"

log = logging.getLogger("moot.tracing")

tracer: "Tracer | None" = None


def start_tracing(service: str, env: Mapping[str, str]) -> None:
    """Clusters set the endpoint for every pod at once, so one that Moot cannot use must not stop it."""
    global tracer
    if not env.get(ENDPOINT):
        return
    try:
        check_exporter(env)
    except MootError as error:
        log.warning("going on without traces: %s", error)
        return
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource.create({"service.name": env.get("OTEL_SERVICE_NAME") or service}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))  # the SDK flushes it at exit
    tracer = provider.get_tracer("moot")


def check_exporter(env: Mapping[str, str]) -> None:
    if not env[ENDPOINT].startswith(("http://", "https://")) or env.get("OTEL_EXPORTER_OTLP_PROTOCOL") == "grpc":
        message = (
            f"Moot exports OTLP over HTTP: set {ENDPOINT} to a URL such as http://collector:4318, and not for grpc"
        )
        raise MootError(Code.INVALID_CONFIG, message)
    try:
        import opentelemetry.exporter.otlp.proto.http.trace_exporter  # noqa: F401
    except ModuleNotFoundError as error:
        message = f"{ENDPOINT} is set, but the exporter is not installed; run: pip install 'macp-moot[tracing]'"
        raise MootError(Code.INVALID_CONFIG, message) from error


def begin(
    name: str, attributes: Mapping[str, str], parent: str | None = None, *, kind: str = "INTERNAL"
) -> "Span | None":
    """A span under the traceparent `parent`, which starts a trace if it is empty, or else under the current span."""
    if tracer is None:
        return None
    from opentelemetry.trace import SpanKind

    return tracer.start_span(name, None if parent is None else context_of(parent), SpanKind[kind], attributes)


def end(span: "Span | None", attributes: Mapping[str, str | int], error: str | None = None) -> None:
    """`error` is a code, never a message: messages quote inputs and what agents printed."""
    if span is not None:
        from opentelemetry.trace import StatusCode

        span.set_attributes(attributes)
        if error:
            span.set_attribute("error.type", error)
            span.set_status(StatusCode.ERROR)
        span.end()


@contextmanager
def within(span: "Span | None") -> Iterator[None]:
    """Makes it the current span."""
    if span is None:
        yield
        return
    from opentelemetry.trace import use_span

    with use_span(span, record_exception=False, set_status_on_exception=False):
        yield


def traceparent(span: "Span | None" = None) -> str | None:
    """What carries this span, or else the current one, to another process."""
    if tracer is None:
        return None
    from opentelemetry.trace import set_span_in_context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    carrier: dict[str, str] = {}
    TraceContextTextMapPropagator().inject(carrier, set_span_in_context(span) if span else None)
    return carrier.get(TRACEPARENT)


def context_of(parent: str) -> "Context":
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return TraceContextTextMapPropagator().extract({TRACEPARENT: parent})
