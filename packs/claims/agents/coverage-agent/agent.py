from moot_agent import Assessment, Context

STANDARD_COVER, HIGH_VALUE_COVER = 40_000, 150_000


def assess(ctx: Context) -> Assessment:
    cover = HIGH_VALUE_COVER if ctx.inputs["isHighValuePolicy"] else STANDARD_COVER
    if ctx.inputs["policyAge"] < 1:
        return Assessment("BLOCK", 0.99, "cover does not begin until the policy's second month")
    if ctx.inputs["claimAmount"] > cover:
        return Assessment("BLOCK", 0.99, f"the policy covers no more than {cover:,}")
    return Assessment("APPROVE", 0.95, f"the policy is in force and covers up to {cover:,}")
