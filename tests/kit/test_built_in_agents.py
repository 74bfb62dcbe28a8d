import runpy

import pytest
import yaml

from moot_agent import AgentError, Context
from moot_agent.assessment import read_assessment
from moot_agent.judge import as_judge
from tests.support.parts import REPOSITORY

PACKS = REPOSITORY / "packs"
SPECIALISTS = ["fraud-agent", "growth-agent", "compliance-agent"]
FRAUD = "fraud/scenarios/high-value-new-device"
LOAN = "lending/scenarios/loan-underwriting"
CLAIM = "claims/scenarios/auto-claim-review"
EXPENSE = "starter/scenarios/expense-approval"


def spec(path):
    return yaml.load(path.read_text().replace("!include", ""), yaml.CSafeLoader).get("spec", {})


def defaults(version, template=None):
    properties = spec(version / "scenario.yaml")["inputs"]["schema"]["properties"]
    own = spec(template).get("defaults", {}) if template else {}
    return {name: field["default"] for name, field in properties.items()} | own


def assess(ref, inputs):
    [folder] = PACKS.glob(f"*/agents/{ref}")
    agent = spec(folder / "agent.yaml")
    if agent["framework"] != "custom":
        pytest.importorskip({"langchain": "langchain_core"}.get(agent["framework"], agent["framework"]))
    target = runpy.run_path(str(folder / "agent.py"))[agent["entrypoint"].partition(":")[2]]
    return read_assessment(as_judge(target, agent["framework"])(Context(inputs)))


@pytest.mark.parametrize(
    ("scenario", "template", "inputs", "expected"),
    [
        (FRAUD, "default", {}, "REJECT APPROVE APPROVE"),
        (FRAUD, "unanimous", {}, "REJECT APPROVE APPROVE"),
        (FRAUD, "strict-risk", {}, "REJECT APPROVE REJECT"),
        (FRAUD, "default", {"deviceTrustScore": 0.9, "accountAgeDays": 900}, "APPROVE APPROVE APPROVE"),
        (
            FRAUD,
            "default",
            {"deviceTrustScore": 0.9, "accountAgeDays": 900, "priorChargebacks": 3},
            "APPROVE APPROVE BLOCK",
        ),
        (LOAN, "default", {}, "APPROVE REJECT APPROVE"),
        (LOAN, "prime-applicant", {}, "APPROVE APPROVE APPROVE"),
        (LOAN, "overstretched", {}, "APPROVE BLOCK APPROVE"),
        (LOAN, "default", {"creditScore": 540, "employmentYears": 0, "priorDefaults": 2}, "REJECT REJECT REJECT"),
        (CLAIM, "default", {}, "APPROVE REJECT APPROVE"),
        (CLAIM, "suspicious", {}, "APPROVE REJECT REJECT"),
        (CLAIM, "not-covered", {}, "BLOCK APPROVE APPROVE"),
        (EXPENSE, "default", {}, "APPROVE REJECT APPROVE"),
        (EXPENSE, "no-receipt", {}, "APPROVE APPROVE BLOCK"),
        (EXPENSE, "default", {"category": "other", "amount": 6000}, "REJECT REVIEW APPROVE"),
    ],
)
def test_each_template_shows_what_it_says(scenario, template, inputs, expected):
    version = PACKS / scenario / "1.0.0"
    inputs = defaults(version, version / "templates" / f"{template}.yaml") | inputs
    *judges, _coordinator = spec(version / "scenario.yaml")["launch"]["participants"]
    assert [assess(judge["agentRef"], inputs).recommendation for judge in judges] == expected.split()


@pytest.mark.parametrize("ref", SPECIALISTS)
def test_a_specialist_given_none_of_its_fields_fails(ref):
    with pytest.raises(AgentError, match="none of the fields"):
        assess(ref, {"colour": "red"})


@pytest.mark.parametrize("ref", SPECIALISTS)
@pytest.mark.parametrize("scenario", [LOAN, CLAIM])
def test_lending_and_claims_fields_come_before_fraud_fields(ref, scenario):
    inputs = defaults(PACKS / scenario / "1.0.0")
    alarming = {"deviceTrustScore": 0, "priorChargebacks": 9, "accountAgeDays": 0, "transactionAmount": 90_000}
    assert assess(ref, alarming).recommendation != "APPROVE"
    assert assess(ref, inputs | alarming) == assess(ref, inputs)


def test_no_specialist_vetoes_abstains_or_wavers_on_the_playgrounds_defaults(reference):
    playground = reference / "playground"
    cases = [
        defaults(playground / "packs" / template.parents[1].relative_to(root), template)
        for root in (playground / "packs", playground / "newer" / "packs")
        for template in root.glob("*/scenarios/*/*/templates/*.yaml")
    ]
    assessments = [assess(ref, inputs) for inputs in cases for ref in SPECIALISTS]
    assert {assessment.recommendation for assessment in assessments} == {"APPROVE", "REJECT"}
    assert min(assessment.confidence for assessment in assessments) >= 0.7
