from moot_agent import Assessment, Context

RECEIPT_NEEDED_ABOVE = 75


def assess(ctx: Context) -> Assessment:
    if ctx.inputs["hasReceipt"]:
        return Assessment("APPROVE", confidence=0.95, reason="the receipt is on file")
    if ctx.inputs["amount"] > RECEIPT_NEEDED_ABOVE:
        return Assessment("BLOCK", confidence=0.99, reason=f"anything over {RECEIPT_NEEDED_ABOVE} needs a receipt")
    return Assessment("APPROVE", confidence=0.8, reason="it is small enough to need no receipt")
