from moot_agent import Context, Reply

FIRST_BID = 0.85  # of the ceiling
CONCESSION = 0.4  # of the gap between the two sides
CLOSE_ENOUGH = 1.03


def answer(ctx: Context) -> Reply:
    talks, ceiling = ctx.negotiation, ctx.inputs["buyerCeiling"]
    if talks.offer.by == ctx.participant_id:
        return Reply("ACCEPT", reason="the bid stands")
    asked = talks.offer.terms["unitPrice"]
    bids = [offer.terms["unitPrice"] for offer in talks.offers if offer.by == ctx.participant_id]
    bid = min(ceiling, round(bids[-1] + CONCESSION * (asked - bids[-1]) if bids else FIRST_BID * ceiling))
    if asked <= ceiling and (asked <= bid * CLOSE_ENOUGH or not talks.counters_left):
        return Reply("ACCEPT", reason=f"{asked:,} a unit is within the budget")
    if not talks.counters_left:
        return Reply("WALK_AWAY", reason=f"{asked:,} a unit is over the budget")
    return Reply("COUNTER", {"unitPrice": bid}, f"we can pay {bid:,} a unit")
