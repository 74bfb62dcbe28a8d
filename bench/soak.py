"""Thousands of runs through one hosting process, with its memory and open files along the way. Linux only."""

import time
from concurrent.futures import ThreadPoolExecutor

import click
import httpx
import psutil
import redis

from bench.cluster import replicas
from bench.runs import complete_run

STARTER = "starter/expense-approval@1.0.0"
_STAGES = 5


@click.command(help=__doc__)
@click.option("--runs", type=click.IntRange(_STAGES), default=5000, show_default=True)
@click.option("--scenario", default=STARTER, show_default=True)
def main(runs: int, scenario: str) -> None:
    print("| Runs | Runs a second | Hosting, MB | Templates, MB | Open files | Redis, MB |\n|---|---|---|---|---|---|")
    with (
        replicas(1) as ([hosting], store),
        httpx.Client(base_url=hosting.url, timeout=90, trust_env=False) as http,
        redis.Redis.from_url(store.url.replace("http", "redis")) as kept,
        ThreadPoolExecutor(4) as pool,
    ):
        process, batch = psutil.Process(hosting.pid), runs // _STAGES
        for stage in range(1, _STAGES + 1):
            started = time.perf_counter()
            list(pool.map(lambda _: complete_run(http, scenario), range(batch)))
            rate = batch / (time.perf_counter() - started)
            own, templates = process.memory_info().rss, sum(c.memory_info().rss for c in process.children(True))
            figures = (rate, own / 1e6, templates / 1e6, process.num_fds(), kept.info()["used_memory"] / 1e6)
            print(f"| {stage * batch:,} | {' | '.join(f'{figure:.0f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    main()
