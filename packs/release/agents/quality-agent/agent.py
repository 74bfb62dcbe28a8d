from moot_agent import Ballot, Context

LEAST_COVERAGE = 80


def answer(ctx: Context) -> Ballot:
    coverage = ctx.inputs["coveragePercent"]
    if failing := ctx.inputs["failingTests"]:
        return Ballot("REJECT", f"the build fails {failing} of its tests")
    if coverage < LEAST_COVERAGE:
        return Ballot("REJECT", f"coverage of {coverage}% is under {LEAST_COVERAGE}%")
    return Ballot("APPROVE", f"all tests pass, and cover {coverage}%")
