"""Adds the new loan's repayments to the applicant's debts, and compares the total with their income."""

from moot_agent import Assessment, Context

MONTHLY_RATE = 0.09 / 12
COMFORTABLE, LIMIT = 0.43, 0.55  # shares of income


def assess(ctx: Context) -> Assessment:
    loan = ctx.inputs
    repayment = loan["loanAmount"] * MONTHLY_RATE / (1 - (1 + MONTHLY_RATE) ** -loan["termMonths"])
    share = loan["debtToIncomeRatio"] + 12 * repayment / loan["annualIncome"]
    finding = f"at {repayment:,.0f} a month, debt would take {share:.0%} of income"
    if share > LIMIT:
        return Assessment("BLOCK", 0.99, f"{finding}, past the {LIMIT:.0%} limit")
    if share > COMFORTABLE:
        return Assessment("REJECT", 0.8, f"{finding}, which leaves little room")
    return Assessment("APPROVE", 0.9, finding)
