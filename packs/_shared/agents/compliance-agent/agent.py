"""Holds a case to the house rules. Breaking a hard one blocks the case, however the others vote."""

from crewai import Agent, Crew, Task

from moot_agent import Context, Rule, Scorecard, score

HARD = 10  # the points of a rule that blocks by itself

LOAN = Scorecard(
    [
        Rule("debtToIncomeRatio", lambda ratio: ratio > 0.6, HARD, "debt at {:.0%} of income is past the 60% limit"),
        Rule("priorDefaults", lambda count: count >= 3, HARD, "{} defaults bar further credit"),
        Rule("debtToIncomeRatio", lambda ratio: 0.45 < ratio <= 0.6, 2, "debt at {:.0%} of income is hard to afford"),
        Rule("creditScore", lambda points: points < 560, 2, "a credit score of {} is below the lending floor"),
        Rule("loanAmount", lambda amount: amount >= 250_000, 1, "a loan of {:,} needs proof of its purpose"),
    ],
    clear="the loan is within the affordability rules",
    reject_at=2,
    block_at=HARD,
)
CLAIM = Scorecard(
    [
        Rule("priorClaims", lambda count: count >= 5, HARD, "{} earlier claims require an investigation"),
        Rule("claimAmount", lambda amount: amount >= 50_000, 2, "{:,} is more than may be paid without an inspection"),
        Rule("policyAge", lambda months: months < 3, 1, "the policy is in its first three months"),
        Rule("incidentSeverity", lambda severity: severity == "severe", 1, "a severe incident needs a report"),
    ],
    clear="the claim may be settled under the standard procedure",
    reject_at=2,
    block_at=HARD,
)
PURCHASE = Scorecard(
    [
        Rule("priorChargebacks", lambda count: count >= 3, HARD, "{} chargebacks put the account on hold"),
        Rule("transactionAmount", lambda amount: amount >= 50_000, HARD, "{:,} is past the limit for a card payment"),
        Rule("transactionAmount", lambda amount: 10_000 <= amount < 50_000, 1, "{:,} calls for an identity check"),
        Rule("accountAgeDays", lambda days: days < 7, 1, "the account is still in its first week"),
        Rule("deviceTrustScore", lambda trust: trust < 0.1, 1, "the device cannot be tied to the customer"),
    ],
    clear="no house rule stands in the way",
    reject_at=2,
    block_at=HARD,
)


def build_crew(ctx: Context) -> Crew:
    checks = score(ctx.inputs, LOAN, CLAIM, PURCHASE)
    officer = Agent(
        role="Compliance officer",
        goal="Let through what the house rules allow, and block what they forbid",
        backstory="You answer to the regulator for every case that you pass.",
        llm=ctx.model(script=checks).crewai(),
    )
    review = Task(
        description=f"The rule checks say {checks.recommendation}: {checks.reason}.\n\n{ctx.brief}",
        expected_output="The JSON object, and nothing else",
        agent=officer,
    )
    return Crew(agents=[officer], tasks=[review])
