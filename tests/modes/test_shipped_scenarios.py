"""Every template of the scenarios that show the five other modes, on both runtimes."""

import shutil
from pathlib import Path

import pytest

from tests.support.stack import RUNTIMES, stack

RELEASE, PRICE = "release/release-approval@1.0.0", "procurement/price-negotiation@1.0.0"
RESEARCH, SUPPORT = "research/research-delegation@1.0.0", "support/support-escalation@1.0.0"
ESTIMATE, FRAUD = "planning/estimate-convergence@1.0.0", "fraud/high-value-new-device@1.0.0"


@pytest.fixture(scope="module", params=RUNTIMES)
def api(request, tmp_path_factory):
    with stack(tmp_path_factory.mktemp("stack"), request.param, RISK_DECIDER_SUSPEND_HOLD_MS="300") as api:
        yield api


@pytest.mark.parametrize(
    ("ref", "template", "action", "positive", "reason"),
    [
        (RELEASE, "default", "ship", True, "Approved with 2 for and 1 against."),
        (RELEASE, "failing-tests", "hold", False, "quality: the build fails 3 of its tests"),
        (RELEASE, "change-freeze", "hold", False, "short of the 3 required"),
        (PRICE, "default", "deal", True, '{"unitPrice":4388}'),
        (PRICE, "tight-budget", "no-deal", False, "Ended by buyer: 4,300 a unit is over the budget"),
        (PRICE, "take-it-or-leave-it", "no-deal", False, "Ended by seller: 3,995 a unit leaves no margin"),
        (RESEARCH, "default", "deliver", True, "IR-104, IR-142, IR-158"),
        (RESEARCH, "no-sources", "drop", False, "Failed by researcher"),
        (RESEARCH, "rushed", "drop", False, "Nobody took the task. researcher: the search takes 3 hours."),
        (SUPPORT, "default", "escalate", True, "Taken over by on-call"),
        (SUPPORT, "billing", "escalate", True, "Taken over by specialist"),
        (SUPPORT, "minor", "keep", False, "it stays with help-desk"),
        (ESTIMATE, "default", "estimate", True, "Converged on 5 in round 2."),
        (ESTIMATE, "far-apart", "undecided", None, "No convergence by round 4"),
    ],
)
def test_a_template_ends_as_it_says(api, ref, template, action, positive, reason):
    outcome = api.outcome(ref, template)
    assert (outcome["action"], outcome["positive"]) == (action, positive), outcome
    assert reason in outcome["reason"]


def test_the_researchers_progress_shows_in_the_session_and_in_the_run(api):
    events = api.events(api.run(RESEARCH))
    said = [event["messageType"] for event in events if event.get("messageType", "").startswith("Task")]
    assert said == ["TaskRequest", "TaskAccept", *["TaskUpdate"] * 3, "TaskComplete"]
    progress = [event["data"]["message"] for event in events if event["type"] == "progress"]
    assert progress == ["searched network", "searched storage", "searched payments"]


def test_the_suspend_demo_suspends_resumes_and_commits_and_the_fraud_agent_signals(api):
    run = api.run(FRAUD, "suspend-demo")
    assert run["outcome"]["action"] == "approve"
    events = api.events(run)
    assert [e["type"] for e in events if e["type"] in ("run.suspended", "run.resumed")] == [
        "run.suspended",
        "run.resumed",
    ]
    [signal] = [event for event in events if event["type"] == "signal"]
    assert (signal["participantId"], signal["data"]["signal_type"]) == ("fraud-agent", "fraud.screened")


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_hold_past_the_cap_lets_the_session_expire_and_only_the_risk_agent_holds(tmp_path, runtime):
    packs = shutil.copytree(Path(__file__).parents[2] / "packs", tmp_path / "packs")
    scenario = packs / "starter/scenarios/expense-approval/1.0.0/scenario.yaml"
    text = scenario.read_text().replace("ttlMs:", "maxSuspendMs: 50\n    ttlMs:")
    scenario.write_text(text.replace("        employee:", "        customerId: {type: string}\n        employee:"))
    chaired = shutil.copytree(scenario.parent, scenario.parents[1] / "2.0.0") / "scenario.yaml"
    text = chaired.read_text().replace("  version: 1.0.0", "  version: 2.0.0")
    chaired.write_text(text.replace("agentRef: coordinator", "agentRef: risk-agent"))
    with stack(tmp_path, runtime, PACKS_DIR=str(packs), RISK_DECIDER_SUSPEND_HOLD_MS="400") as api:
        assert api.outcome("starter/expense-approval@1.0.0", inputs={"customerId": "c-Suspend"})["positive"]
        assert api.outcome("starter/expense-approval@2.0.0", inputs={"customerId": "c-1"})["positive"]
        run = api.run("starter/expense-approval@2.0.0", inputs={"customerId": "c-Suspend"})
    assert (run["status"], run["error"]["errorCode"]) == ("failed", "RUN_TIMED_OUT")
