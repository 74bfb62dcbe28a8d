import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import redis

from tests.cli.shell import Shell
from tests.hosting.conftest import PACKS
from tests.support.stack import stack

STORED = Path(__file__).with_name("stored")


def test_a_store_of_a_newer_format_is_refused_and_left_as_it_was(tmp_path):
    shell = Shell(tmp_path)
    shell("runs")
    with closing(sqlite3.connect(tmp_path / "data/runs.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (tmp_path / "data/runs.db").read_bytes()
    assert "upgrade Moot" in shell("runs", code=2).stderr
    assert (tmp_path / "data/runs.db").read_bytes() == before


def includes(now, then):
    """A later release may add fields, and must lose none."""
    if isinstance(then, dict):
        return all(key in now and includes(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(includes, now, then))
    return now == then


@pytest.mark.parametrize("name", ["sqlite-1", "redis-1"])
def test_what_a_release_stored_opens_whole(tmp_path, request, name):
    """The files in `stored` were written by the release that introduced each format. Never regenerate them."""
    settings = {"PACKS_DIR": PACKS, "MOOT_RETENTION_HOURS": "1000000"}
    if name.startswith("sqlite"):
        (tmp_path / "data").mkdir()
        with closing(sqlite3.connect(tmp_path / "data/runs.db")) as db:
            db.executescript((STORED / f"{name}.sql").read_text())
    else:
        settings["REDIS_URL"] = request.getfixturevalue("redis_server").url
        with redis.Redis.from_url(settings["REDIS_URL"]) as raw:
            for line in (STORED / f"{name}.jsonl").read_text().splitlines():
                raw.execute_command(*json.loads(line))
    answers = json.loads((STORED / f"{name}.answers.json").read_text())
    with stack(tmp_path, **settings) as api:
        runs = api.http.get("/runs").json()["runs"][::-1]
        assert includes([{"run": run, "events": api.events(run), "log": api.log(run, "ann")} for run in runs], answers)
        repeat = api.post("/examples/run", inputs=runs[0]["inputs"], headers={"idempotency-key": "first"})
        assert repeat.json()["compiled"]["sessionId"] == runs[0]["sessionId"]
        assert api.outcome()["action"] == "approve"
