"""Every shipped scenario ends the same way each time, on both runtimes. MOOT_TEST_REPEATS says how many times."""

import json
import os
import shutil

import pytest

from tests.support.stack import RUNTIMES, stack

REPEATS = int(os.environ.get("MOOT_TEST_REPEATS", "2"))


@pytest.mark.timeout(120 + 30 * REPEATS)
def test_every_template_reaches_one_outcome_whatever_the_runtime_and_the_timing(tmp_path):
    outcomes = {}
    for runtime in RUNTIMES:
        (tmp_path / runtime).mkdir()
        with stack(tmp_path / runtime, runtime, RISK_DECIDER_SUSPEND_HOLD_MS="20") as api:
            for scenario in api.http.get("/scenarios").json():
                ref = f"{scenario['packSlug']}/{scenario['scenario']}@{scenario['versions'][0]}"
                for template in scenario["templates"]:
                    if template != "node-assessor" or shutil.which("node"):
                        runs = [api.wait(run) for run in [api.submit(ref, template) for _ in range(REPEATS)]]
                        assert [run["error"] for run in runs if run["error"]] == [], (runtime, ref, template)
                        outcomes.setdefault((ref, template), set()).update(json.dumps(run["outcome"]) for run in runs)
    assert {case: seen for case, seen in outcomes.items() if len(seen) > 1} == {}
    assert {json.loads(outcome)["positive"] for (outcome,) in outcomes.values()} >= {True, False}
