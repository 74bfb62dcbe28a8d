from moot_agent import Assessment, Context


def assess(ctx: Context) -> Assessment:
    left = ctx.inputs["budgetRemaining"] - ctx.inputs["amount"]
    if left < 0:
        return Assessment("REJECT", confidence=0.99, reason=f"it would overrun the budget by {-left:,.2f}")
    return Assessment("APPROVE", confidence=0.95, reason=f"it leaves {left:,.2f} in the budget")
