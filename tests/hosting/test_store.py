import sqlite3
from contextlib import closing

from tests.cli.shell import Shell


def test_a_store_of_a_newer_format_is_refused_and_left_as_it_was(tmp_path):
    shell = Shell(tmp_path)
    shell("runs")
    with closing(sqlite3.connect(tmp_path / "data/runs.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = (tmp_path / "data/runs.db").read_bytes()
    assert "upgrade Moot" in shell("runs", code=2).stderr
    assert (tmp_path / "data/runs.db").read_bytes() == before
