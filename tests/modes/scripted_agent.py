"""An agent whose answers are written in the run's inputs, by participant and then by round."""

import time
from pathlib import Path

asked = []


def answer(ctx):
    script = ctx.inputs[ctx.participant_id]
    step = script[min(len(asked), len(script) - 1)]
    asked.append(ctx)
    print(ctx.brief)
    if step.get("works"):
        ctx.progress(1, 2, "halfway")
    while "gate" in step and not Path(step["gate"]).exists():
        time.sleep(0.02)
    time.sleep(step.get("thinks", 0))
    if step.get("crash"):
        raise RuntimeError("out of order")
    print("answering")
    return step["say"]
