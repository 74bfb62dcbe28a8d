"""The specification's own fixtures, through its own runner. `test_modes_clock.py` drives the one that it skips."""

import json
import subprocess
from collections import Counter

from tests.support.parts import program


def test_conformance_fixtures(launch, reference, tmp_path):
    runner, fixtures = program("macp-conform", "the MACP conformance runner"), reference / "macp" / "conformance"
    runtime = launch(MACP_COMPACT_TERMINAL_LOGS="0")  # The runner reads ended sessions' history.
    options = ["--target", f"grpc://{runtime.address}", "--fixtures", fixtures, "--multi-round", "--report", "-"]
    result = subprocess.run([runner, *options], capture_output=True, text=True, timeout=60, cwd=tmp_path, check=False)
    outcomes = {fixture["name"]: fixture["outcome"] for fixture in json.loads(result.stdout)["fixtures"]}
    # The report also lists the hash vectors of a subfolder, which no server can be asked about.
    ran = {path.name: outcomes[path.name] for path in fixtures.glob("*.json") if path.name in outcomes}

    assert ran.pop("handoff_implicit_accept.json") == "skipped"
    assert Counter(ran.values()) == {"pass": 39}, result.stderr
