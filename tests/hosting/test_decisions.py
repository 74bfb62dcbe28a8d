"""What gets decided, on both runtimes."""

import shutil

import pytest

from tests.hosting.conftest import PACKS
from tests.support.stack import RUNTIMES, stack

CY = "agent://cy"
FRAUD = "fraud/high-value-new-device@1.0.0"


def says(*recommendations):
    return {juror: {"say": said} for juror, said in zip(["ann", "bob", CY], recommendations, strict=True)}


@pytest.fixture(scope="module", params=RUNTIMES)
def built_in(request, tmp_path_factory):
    with stack(tmp_path_factory.mktemp("stack"), request.param, RISK_DECIDER_SUSPEND_HOLD_MS="50") as api:
        yield api


def test_clean_and_risky_purchases_end_differently(built_in):
    clean = {"transactionAmount": 40, "deviceTrustScore": 0.95, "accountAgeDays": 900, "priorChargebacks": 0}
    risky = {"transactionAmount": 9000, "deviceTrustScore": 0.02, "accountAgeDays": 1, "priorChargebacks": 4}
    assert built_in.outcome(FRAUD, inputs=clean)["action"] == "approve"
    declined = built_in.outcome(FRAUD, inputs=risky)
    assert (declined["action"], declined["positive"]) == ("decline", False)


def test_one_purchase_ends_differently_under_two_policies(built_in):
    majority, unanimous = built_in.run(FRAUD, "majority-veto"), built_in.run(FRAUD, "unanimous")
    assert majority["inputs"] == unanimous["inputs"]
    assert (majority["outcome"]["action"], unanimous["outcome"]["action"]) == ("approve", "decline")
    assert [agent["framework"] for agent in majority["agents"]] == ["langgraph", "langchain", "crewai", "custom"]


def test_every_built_in_template_reaches_a_commitment(built_in):
    left_out = () if shutil.which("node") else ("node-assessor",)
    runs = [
        built_in.submit(f"{each['packSlug']}/{each['scenario']}@{each['versions'][0]}", template)
        for each in built_in.http.get("/scenarios").json()
        for template in each["templates"]
        if template not in left_out
    ]
    ended = [built_in.wait(run) for run in runs]
    assert [run["error"] for run in ended if run["error"]] == []
    assert {run["outcome"]["positive"] for run in ended} == {True, False, None}  # None: estimates that never met


@pytest.mark.parametrize(
    ("template", "said", "action"),
    [
        (None, ("APPROVE", "APPROVE", "REJECT"), "approve"),
        (None, ("APPROVE", "REJECT", "REJECT"), "decline"),
        (None, ("APPROVE", "APPROVE", "BLOCK"), "decline"),
        (None, ("REVIEW", "REVIEW", "REVIEW"), "undecided"),
        ("ungoverned", ("APPROVE", "APPROVE", "BLOCK"), "decline"),
        ("ungoverned", ("APPROVE", "APPROVE", "REJECT"), "approve"),
        ("ungoverned", ("APPROVE", "REVIEW", "REJECT"), "undecided"),
    ],
)
def test_the_policy_turns_judgements_into_an_action(either, template, said, action):
    assert either.outcome(template=template, inputs=says(*said))["action"] == action


def test_a_policy_that_allows_no_commitment_leaves_the_run_undecided_with_the_runtimes_reasons(either):
    outcome = either.outcome(template="deadlock", inputs=says("APPROVE", "APPROVE", "BLOCK"))
    assert (outcome["action"], outcome["positive"]) == ("undecided", None)
    assert any("veto" in code.lower() or "objection" in code.lower() for code in outcome["denials"]), outcome
    votes = [(vote["participantId"], vote["vote"]) for vote in outcome["votes"]]
    assert votes == [("ann", "APPROVE"), ("bob", "APPROVE"), (CY, "REJECT")]


def test_a_slow_veto_counts_as_much_as_a_quick_one(either, tmp_path):
    run = either.submit(inputs={CY: {"say": "BLOCK", "gate": str(tmp_path / "go")}})
    either.hear(run, "Evaluation", "ann", "bob")
    (tmp_path / "go").touch()
    assert either.wait(run)["outcome"] == either.outcome(inputs={CY: {"say": "BLOCK"}})
    assert either.get(run)["outcome"]["action"] == "decline"


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_an_edited_policy_never_runs_under_its_old_rules(tmp_path, runtime):
    packs = shutil.copytree(PACKS, tmp_path / "packs")
    policy, split = packs / "jury/policies/veto.yaml", says("APPROVE", "APPROVE", "REJECT")
    with stack(tmp_path, runtime, PACKS_DIR=str(packs)) as api:
        assert api.outcome(inputs=split)["action"] == "approve"
        policy.write_text(policy.read_text().replace("algorithm: majority", "algorithm: supermajority, threshold: 0.9"))
        assert api.outcome(inputs=split)["action"] == "decline"


def test_a_misspelt_input_is_refused_where_an_unrelated_one_is_not(built_in):
    refusal = built_in.post("/runs", FRAUD, inputs={"priorChargbacks": 4})
    assert (refusal.status_code, "'priorChargebacks'" in refusal.json()["message"]) == (400, True)
    assert built_in.outcome(FRAUD, inputs={"merchantId": "M-1"})["action"] == "approve"
