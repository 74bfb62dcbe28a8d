"""The specification's own fixtures, through its own runner."""

import json
import subprocess

from tests.support.parts import program


def test_conformance_fixtures(launch_kind, reference, tmp_path):
    runner, fixtures = program("macp-conform", "the MACP conformance runner"), reference / "macp" / "conformance"
    runtime = launch_kind("embedded", MACP_COMPACT_TERMINAL_LOGS="0")  # The runner reads ended sessions' history.
    options = ["--target", f"grpc://{runtime.address}", "--fixtures", fixtures, "--level", "decision", "--report", "-"]
    result = subprocess.run([runner, *options], capture_output=True, text=True, timeout=60, cwd=tmp_path, check=False)
    report = {fixture["name"]: fixture for fixture in json.loads(result.stdout)["fixtures"]}

    assert {report[path.name]["outcome"] for path in fixtures.glob("decision_*.json")} == {"pass"}, result.stderr
    # Its third and last step starts a session in Task mode, which is not served.
    stopped = report["session_start_reject_paths.json"]["failure"]
    assert (stopped["step"], stopped["message"].rpartition(" ")[2]) == (3, "MODE_NOT_SUPPORTED")
