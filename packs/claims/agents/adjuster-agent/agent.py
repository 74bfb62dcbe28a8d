from moot_agent import Assessment, Context

USUAL_COSTS = {"minor": 2_500, "moderate": 9_000, "severe": 35_000}


def assess(ctx: Context) -> Assessment:
    severity = ctx.inputs["incidentSeverity"]
    usual = USUAL_COSTS[severity] * (2 if ctx.inputs["isHighValuePolicy"] else 1)
    if ctx.inputs["claimAmount"] > usual:
        return Assessment("REJECT", 0.8, f"{severity} damage seldom costs more than {usual:,}")
    return Assessment("APPROVE", 0.88, f"the amount is in line with {severity} damage")
