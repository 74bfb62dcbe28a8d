from moot_agent import Ballot, Context


def answer(ctx: Context) -> Ballot:
    if findings := ctx.inputs["criticalFindings"]:
        return Ballot("REJECT", f"the scan rates {findings} of its findings critical")
    if not ctx.inputs["scanned"]:
        return Ballot("ABSTAIN", "the scan has not finished")
    return Ballot("APPROVE", "the scan found nothing critical")
