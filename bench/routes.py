"""Requests a second on the busiest routes, by wrk: the server on one core, and wrk on another. Linux only."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click
import httpx

from bench.scenarios import many_scenarios
from bench.servers import FRAUD, PACKS, moot, server

MANY = 1000
TEMPLATE = "strict-risk"
INPUTS = {
    "transactionAmount": 3200,
    "deviceTrustScore": 0.12,
    "accountAgeDays": 5,
    "isVipCustomer": True,
    "priorChargebacks": 1,
}


def rate(core: int, seconds: int, arguments: list[str]) -> float:
    command = ["taskset", "-c", str(core), "wrk", "-t1", "-c16", f"-d{seconds}s", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = re.search(r"Requests/sec:\s+([\d.]+)", report)
    if not found or "Non-2xx" in report or "Socket errors" in report:
        sys.exit(f"not every request was answered well:\n{report}")
    return float(found[1])


def compile_script(folder: Path) -> str:
    body = json.dumps({"scenarioRef": FRAUD, "templateId": TEMPLATE, "mode": "sandbox", "inputs": INPUTS})
    script = folder / "compile.lua"
    script.write_text(f'wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\nwrk.body = [[{body}]]\n')
    return str(script)


def count_scenarios(url: str) -> int:
    return len(httpx.get(f"{url}/scenarios", timeout=120, trust_env=False).raise_for_status().json())


@click.command(help=__doc__)
@click.option("--yardstick", type=click.Path(exists=True, dir_okay=False), help="A server, run as `node FILE PORT`.")
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True)
@click.option("--seconds", type=click.IntRange(1), default=4, show_default=True, help="For each route and round.")
def main(yardstick: str | None, rounds: int, seconds: int) -> None:
    if missing := [tool for tool in ("wrk", "taskset", *(["node"] if yardstick else [])) if not shutil.which(tool)]:
        sys.exit(f"needs {' and '.join(missing)} on the PATH")
    cores = sorted(os.sched_getaffinity(0))
    pinned = ["taskset", "-c", str(cores[0])]
    settings = {"REGISTRY_CACHE_TTL_MS": "3600000", "MOOT_WARM": "false"}
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        small = cleanup.enter_context(moot(PACKS, pinned, **settings)).url
        large = cleanup.enter_context(moot(many_scenarios(folder, MANY), pinned, **settings)).url
        if (total := count_scenarios(large)) != count_scenarios(small) + MANY:
            sys.exit(f"only {total} scenarios loaded")
        schema = f"/packs/fraud/scenarios/high-value-new-device/versions/1.0.0/launch-schema?template={TEMPLATE}"
        loads = {
            "POST /launch/compile": ["-s", compile_script(folder), f"{small}/launch/compile"],
            "GET /scenarios": [f"{small}/scenarios"],
            "GET .../launch-schema": [small + schema],
            f"GET /scenarios, {total:,} scenarios": [f"{large}/scenarios"],
        }
        if yardstick:
            loads["Yardstick"] = [cleanup.enter_context(server([*pinned, "node", yardstick])).url]
        # Round by round, so that a change in the machine's load falls on every route alike.
        results = [{name: rate(cores[-1], seconds, load) for name, load in loads.items()} for _ in range(rounds)]

    print("| Route | Requests a second | Share of yardstick |\n|---|---|---|")
    for name in loads:
        share = f"{statistics.median(each[name] / each['Yardstick'] for each in results):.2f}" if yardstick else "-"
        print(f"| {name} | {statistics.median(each[name] for each in results):,.0f} | {share} |")


if __name__ == "__main__":
    main()
