"""How loading and reloading grow with the number of scenarios, through `moot up` on its default settings."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import httpx
import psutil

from bench.scenarios import many_scenarios
from bench.servers import moot

SCHEMA = "/packs/fraud/scenarios/copy-0/versions/1.0.0/launch-schema"
COMPILE = {"scenarioRef": "fraud/copy-0@1.0.0"}


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def edit_shows(file: Path, ask: Callable[[], httpx.Response]) -> float:
    """From saving a new ttlMs to an answer that has it."""
    lines = file.read_text().splitlines()
    ttl = str(time.time_ns() % 80_000_000 + 1_000_000)
    file.write_text("\n".join(f"    ttlMs: {ttl}" if "ttlMs:" in line else line for line in lines))
    started = time.perf_counter()
    if ttl not in ask().text:
        sys.exit("an edit did not show on the next request")
    return time.perf_counter() - started


def slowest_during_reload(http: httpx.Client) -> float:
    with ThreadPoolExecutor(1) as pool:
        reload, waits = pool.submit(http.post, "/registry/invalidate"), [0.0]
        while not reload.done():
            waits.append(timed(lambda: http.get("/packs").raise_for_status()))
    return max(waits)


def measure(count: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        packs = many_scenarios(Path(folder), count)
        file = packs / "fraud/scenarios/copy-0/1.0.0/scenario.yaml"
        started = time.perf_counter()
        with moot(packs, MOOT_WARM="false") as stack, httpx.Client(base_url=stack.url, timeout=120) as http:
            if len(http.get("/scenarios").json()) < count:
                sys.exit("not every scenario loaded")
            cold = time.perf_counter() - started
            http.post("/launch/compile", json=COMPILE).raise_for_status()
            megabytes = psutil.Process(stack.pid).memory_info().rss / 1e6
            listed = statistics.median(edit_shows(file, lambda: http.get(SCHEMA)) for _ in range(5))
            compiled = statistics.median(
                edit_shows(file, lambda: http.post("/launch/compile", json=COMPILE)) for _ in range(5)
            )
            return [cold, listed, compiled, slowest_during_reload(http), megabytes]


@click.command(help=__doc__)
@click.argument("counts", nargs=-1, type=click.IntRange(1))
def main(counts: tuple[int, ...]) -> None:
    print("| Scenarios | Start to first listing, s | Edit listed, s | Edit compiled, s | Slowest in a reload, s | MB |")
    print("|---|---|---|---|---|---|")
    for count in counts or (1000, 10_000):
        *seconds, megabytes = measure(count)
        print(f"| {count:,} | {' | '.join(f'{each:.2f}' for each in seconds)} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
