import threading

from moot_agent import Assessment


def assess(ctx):
    print(f"clerk read: {ctx.inputs['says']}", flush=True)
    if ctx.inputs["behaviour"] == "hang":
        threading.Event().wait()
    if ctx.inputs["behaviour"] == "crash":
        raise RuntimeError("the ledger is locked")
    return Assessment("APPROVE" if ctx.inputs["amount"] < 100 else "REJECT", confidence=0.9, reason=ctx.inputs["says"])
