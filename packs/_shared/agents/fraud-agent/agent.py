"""Screens a case for signs of fraud, then has the model weigh what the screening found."""

from typing import TypedDict

from langgraph.graph import START, StateGraph

from moot_agent import Assessment, Context, Rule, Scorecard, score

LOAN = Scorecard(
    [
        Rule("creditScore", lambda points: points < 600, 2, "a credit score of {} is poor"),
        Rule("priorDefaults", lambda count: count >= 1, 2, "the applicant has defaulted before"),
        Rule("priorDefaults", lambda count: count >= 2, 1, "{} defaults make a pattern"),
        Rule("employmentYears", lambda years: years < 1, 1, "there is under a year of employment to verify"),
        Rule("loanAmount", lambda amount: amount >= 100_000, 1, "{:,} is a large loan"),
    ],
    clear="the application shows no sign of fraud",
    reject_at=3,
)
CLAIM = Scorecard(
    [
        Rule("policyAge", lambda months: months < 6, 2, "the policy is under six months old"),
        Rule("priorClaims", lambda count: count >= 3, 2, "there are {} earlier claims"),
        Rule("claimAmount", lambda amount: amount >= 20_000, 1, "{:,} is a large claim"),
    ],
    clear="the claim shows no sign of fraud",
    reject_at=3,
)
PURCHASE = Scorecard(
    [
        Rule("deviceTrustScore", lambda trust: 0.1 <= trust < 0.3, 2, "device trust is low at {}"),
        Rule("deviceTrustScore", lambda trust: trust < 0.1, 3, "device trust is very low at {}"),
        Rule("accountAgeDays", lambda days: days < 30, 1, "the account is under a month old"),
        Rule("priorChargebacks", lambda count: count == 1, 1, "there is an earlier chargeback"),
        Rule("priorChargebacks", lambda count: count > 1, 2, "there are {} earlier chargebacks"),
        Rule("transactionAmount", lambda amount: amount >= 2_000, 1, "{:,} is a large purchase"),
    ],
    clear="the purchase fits no fraud pattern",
    reject_at=4,
)


class Case(TypedDict, total=False):
    brief: str
    screening: Assessment
    assessment: object


def build_graph(ctx: Context) -> StateGraph:
    def screen(case: Case) -> Case:
        screening = score(ctx.inputs, LOAN, CLAIM, PURCHASE)
        ctx.signal("fraud.screened", {"suspicious": screening.recommendation != "APPROVE", "found": screening.reason})
        return {"screening": screening}

    def weigh(case: Case) -> Case:
        analyst = ctx.model(script=case["screening"]).langchain()
        role = f"You are a fraud analyst. The automatic screening says: {case['screening'].reason}."
        return {"assessment": analyst.invoke([("system", role), ("user", case["brief"])])}

    return StateGraph(Case).add_sequence([screen, weigh]).add_edge(START, "screen")
