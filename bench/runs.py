"""Forked agents against a fresh interpreter for each, on the four-agent fraud scenario. Linux only."""

import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import click
import httpx
import psutil

from bench.servers import FRAUD, moot


class Figures(NamedTuple):
    median_ms: float
    runs_per_second: float
    megabytes_per_run: float


def complete_run(http: httpx.Client, scenario: str = FRAUD) -> float:
    """Seconds from POST /runs to the final status. A run that decides nothing ends the benchmark."""
    started = time.perf_counter()
    run = http.post("/runs", json={"scenarioRef": scenario}).raise_for_status().json()
    while run["status"] not in ("completed", "failed", "cancelled"):
        run = http.get(f"/runs/{run['runId']}", params={"wait": 60}).raise_for_status().json()
    if run["status"] != "completed" or run["outcome"]["positive"] is None:
        sys.exit(f"a run reached no decision: {run['error'] or run['outcome']}")
    return time.perf_counter() - started


def sustained(http: httpx.Client, clients: int, seconds: float) -> float:
    started = time.perf_counter()

    def client(_: int) -> int:
        count = 0
        while time.perf_counter() < started + seconds:
            complete_run(http)
            count += 1
        return count

    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(client, range(clients))) / (time.perf_counter() - started)


def megabytes(stack: psutil.Process) -> float:
    """The PSS of a process and its descendants, held still so that shared pages are counted exactly once."""
    family = [stack, *stack.children(recursive=True)]
    total = 0
    try:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.suspend()
        for member in family:
            with suppress(psutil.NoSuchProcess):
                total += member.memory_full_info().pss
    finally:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.resume()
    return total / 1e6


def added_memory(http: httpx.Client, stack: psutil.Process) -> float:
    """The peak during one run, above the idle stack."""
    idle = peak = megabytes(stack)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(complete_run, http)
        while not run.done():
            peak = max(peak, megabytes(stack))
            time.sleep(0.01)
        run.result()
    return peak - idle


def measure(provider: str, runs: int, clients: int, seconds: float) -> Figures:
    with moot(MOOT_PROVIDER=provider) as stack, httpx.Client(base_url=stack.url, timeout=90, trust_env=False) as http:
        complete_run(http)
        return Figures(
            statistics.median(complete_run(http) for _ in range(runs)) * 1000,
            sustained(http, clients, seconds),
            statistics.median(added_memory(http, psutil.Process(stack.pid)) for _ in range(min(runs, 3))),
        )


@click.command(help=__doc__)
@click.option("--runs", type=click.IntRange(1), default=11, show_default=True, help="Runs behind the median.")
@click.option("--clients", type=click.IntRange(1), default=4, show_default=True, help="Runs kept in flight.")
@click.option("--seconds", type=click.FloatRange(0.1), default=20, show_default=True, help="Of sustained load.")
def main(runs: int, clients: int, seconds: float) -> None:
    fork, plain = (measure(provider, runs, clients, seconds) for provider in ("fork", "exec"))
    print(f"{FRAUD}, {len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f} at the end\n")
    print("| | fork | exec | gain |\n|---|---|---|---|")
    for label, ours, theirs, gain in (
        ("POST /runs to final status, median ms", fork[0], plain[0], plain[0] / fork[0]),
        ("Sustained runs a second", fork[1], plain[1], fork[1] / plain[1]),
        ("Added PSS per live run, MB", fork[2], plain[2], plain[2] / fork[2]),
    ):
        print(f"| {label} | {ours:,.2f} | {theirs:,.2f} | {gain:.1f}x |")


if __name__ == "__main__":
    main()
