"""Hosting's Prometheus metrics. Every label takes its values from a fixed list, never from a pack or a request."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from moot_shared.contracts.run import Event, Run
from moot_shared.errors import Code, MootError

log = logging.getLogger(__name__)

_STORE_SECONDS = 2  # well within a scrape's timeout
_USUAL_FAILURES = (
    Code.AGENT_ATTACH_FAILED,
    Code.AGENT_FAILED,
    Code.AUTH_MINT_FAILED,
    Code.HOST_LOST,
    Code.INTERNAL_ERROR,
    Code.POLICY_REGISTRATION_FAILED,
    Code.RUN_TIMED_OUT,
    Code.RUNTIME_UNAVAILABLE,
)

_RUNS = Counter("moot_runs", "Runs that this replica ended.", ["status", "error_code"])
_DURATION = Histogram(
    "moot_run_duration_seconds",
    "Time from a run's acceptance to its end, the queue included.",
    ["status"],
    buckets=(0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600),
)
_BACKOFFS = Counter("moot_agent_backoffs", "Times that an agent had to try again.", ["cause"])
_TOKENS = Counter("moot_model_tokens", "Tokens that the model's provider reported.", ["direction"])
_CALLS = Counter("moot_model_calls", "Calls to the model, each with all its retries.", ["result"])

# A series that first appears at 1 shows no increase, so an alert would miss the first failure.
for _labels in [("completed", ""), ("cancelled", Code.RUN_CANCELLED), *(("failed", code) for code in _USUAL_FAILURES)]:
    _RUNS.labels(*_labels)
for _counter, _values in {_BACKOFFS: "runtime model", _TOKENS: "input output", _CALLS: "answered failed"}.items():
    for _value in _values.split():
        _counter.labels(_value)


def count(event: Event) -> None:
    """For each event once the store has taken it, so that a stale owner's runs are not counted twice."""
    data = event.data or {}
    if event.run:
        _count_end(event.run)
    elif event.type == "agent.backoff":
        _BACKOFFS.labels("model" if data["reason"].startswith("the model") else "runtime").inc()
    elif event.type == "model.call":
        _CALLS.labels("failed" if data["error"] else "answered").inc()
        for direction in ("input", "output"):
            _TOKENS.labels(direction).inc(max(data[f"{direction}Tokens"] or 0, 0))


def _count_end(run: Run) -> None:
    _RUNS.labels(run.status, run.error.error_code if run.error else "").inc()
    _DURATION.labels(run.status).observe((run.duration_ms or 0) / 1000)


async def gauges(queued: Callable[[], Awaitable[int]], live: int, slots: int) -> CollectorRegistry:
    """While the store is down the depth is left out: a 0 would tell an autoscaler that there is no work."""
    now = CollectorRegistry()
    Gauge("moot_live_runs", "Runs that this replica holds.", registry=now).set(live)
    Gauge("moot_run_slots", "Runs that this replica may hold.", registry=now).set(slots)
    store_up = Gauge("moot_store_up", "Whether the store answered during this scrape.", registry=now)
    try:
        async with asyncio.timeout(_STORE_SECONDS):
            depth = await queued()
    except (MootError, TimeoutError) as error:
        log.debug("the queue's depth is unknown: %r", error)
    else:
        store_up.set(1)
        Gauge("moot_queue_depth", "Runs waiting for a slot. Every replica reports the same.", registry=now).set(depth)
    return now
