import time
from pathlib import Path

from moot_agent import Assessment


def assess(ctx):
    if voted := ctx.inputs.get("voted"):
        while not Path(voted).exists():
            time.sleep(0.01)
        return Assessment("BLOCK", reason="too late")
    return Assessment("APPROVE", reason=f"{ctx.proposal.option}: {ctx.proposal.rationale}")
