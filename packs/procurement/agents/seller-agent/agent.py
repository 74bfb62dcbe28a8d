from moot_agent import Context, Reply

CONCESSION = 0.4  # of the gap between the two sides
CLOSE_ENOUGH = 0.97


def answer(ctx: Context) -> Reply:
    talks, floor = ctx.negotiation, ctx.inputs["sellerFloor"]
    if talks.offer.by == ctx.participant_id:
        return Reply("ACCEPT", reason="the offer stands")
    bid = talks.offer.terms["unitPrice"]
    asked = [offer.terms["unitPrice"] for offer in talks.offers if offer.by == ctx.participant_id]
    last = min(asked, default=ctx.inputs["listPrice"])
    price = max(floor, round(last - CONCESSION * (last - bid)))
    if bid >= floor and (bid >= price * CLOSE_ENOUGH or not talks.counters_left):
        return Reply("ACCEPT", reason=f"{bid:,} a unit leaves a margin")
    if not talks.counters_left:
        return Reply("WALK_AWAY", reason=f"{bid:,} a unit leaves no margin")
    return Reply("COUNTER", {"unitPrice": price}, f"we can do {price:,} a unit")
