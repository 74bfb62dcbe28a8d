"""Runs in a pod, since a forwarded port is tied to one replica and would bypass the Services. Prints JSON."""

import contextlib
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

HOSTING = "http://moot-hosting:3000"
LOAD_IS_ON = Path("/tmp/load-is-on")
PATIENCE_SECONDS = 170
FINAL = ("completed", "failed", "cancelled")


def connect():
    """It keeps connections alive, as a proxy does, and never tries a request again."""
    return httpx.Client(headers={"x-api-key": os.environ["KEY"]}, timeout=90)


def call(method, url, body):
    answer = connect().request(method, url, json=json.loads(body))
    if not answer.is_success:
        sys.exit(f"{answer.status_code}: {answer.text}")
    return answer.json() if "json" in answer.headers["content-type"] else answer.text


def follow(run_id):
    """The final record, with the run's events, read as an EventSource does: it resumes where a stream breaks."""
    http, events, deadline = connect(), [], time.monotonic() + PATIENCE_SECONDS
    while not events or events[-1]["type"] not in ("run.complete", "run.error"):
        if time.monotonic() > deadline:
            sys.exit(f"the run has not ended: {http.get(f'{HOSTING}/runs/{run_id}').text}")
        resume = {"last-event-id": str(events[-1]["id"] if events else 0)}
        with (
            contextlib.suppress(httpx.TransportError),
            http.stream("GET", f"{HOSTING}/runs/{run_id}/events", headers=resume) as stream,
        ):
            for line in stream.iter_lines():
                if line.startswith("data:"):
                    events.append(json.loads(line[5:]))
                if time.monotonic() > deadline:
                    break
    return http.get(f"{HOSTING}/runs/{run_id}").json() | {"events": events}


def load(runners):
    """Reads, compiles and runs until LOAD_IS_ON is removed, then follows the last runs to their ends."""
    answered, failures, runs = [], [], []
    case = {"scenarioRef": "jury/case@1.0.0"}

    def ask(http, method, url, body=None):
        try:
            answer = http.request(method, url, json=body)
        except httpx.TransportError as error:
            return failures.append(f"{method} {url}: {error!r}")
        if not answer.is_success:
            return failures.append(f"{method} {url}: {answer.status_code} {answer.text}")
        answered.append(url)
        return answer.json()

    def repeat(*request):
        http = connect()
        while LOAD_IS_ON.exists():
            ask(http, *request)
            time.sleep(0.05)

    def run():
        http = connect()
        while LOAD_IS_ON.exists():
            if record := ask(http, "POST", f"{HOSTING}/runs", case):
                deadline = time.monotonic() + PATIENCE_SECONDS
                while record["status"] not in FINAL and time.monotonic() < deadline:
                    record = ask(http, "GET", f"{HOSTING}/runs/{record['runId']}?wait=20") or record
                runs.append({key: record[key] for key in ("runId", "status", "outcome", "error")})

    LOAD_IS_ON.touch()
    with ThreadPoolExecutor(int(runners) + 3) as pool:
        workers = [
            pool.submit(repeat, "GET", "http://moot-catalog:3000/packs"),
            pool.submit(repeat, "POST", "http://moot-compiler:3000/launch/compile", case),
            pool.submit(repeat, "GET", f"{HOSTING}/runs?limit=1"),
            *(pool.submit(run) for _ in range(int(runners))),
        ]
    for worker in workers:
        worker.result()
    return {"answered": len(answered), "failures": failures, "runs": runs}


if __name__ == "__main__":
    json.dump({"call": call, "follow": follow, "load": load}[sys.argv[1]](*sys.argv[2:]), sys.stdout)
