from moot_agent import Assessment, Context

USUAL_LIMITS = {"meals": 120, "software": 600, "travel": 800, "equipment": 2_000}


def assess(ctx: Context) -> Assessment:
    category = ctx.inputs["category"]
    if (limit := USUAL_LIMITS.get(category)) is None:
        return Assessment("REVIEW", confidence=0.5, reason="there is no usual limit for this kind of expense")
    if ctx.inputs["amount"] > limit:
        return Assessment("REJECT", confidence=0.8, reason=f"it is over the usual {limit:,} for {category}")
    return Assessment("APPROVE", confidence=0.9, reason=f"it is within the usual {limit:,} for {category}")
