from moot_agent import Ballot, Context

LEAST_ERROR_BUDGET = 20


def answer(ctx: Context) -> Ballot:
    budget = ctx.inputs["errorBudgetPercent"]
    if not ctx.inputs["canRollBack"]:
        return Ballot("REJECT", "it cannot be rolled back")
    if budget < LEAST_ERROR_BUDGET:
        return Ballot("REJECT", f"only {budget}% of the error budget is left")
    return Ballot("APPROVE", f"it can be rolled back, and {budget}% of the error budget is left")
