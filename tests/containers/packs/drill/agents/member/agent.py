import json
import os
import socket
import time
from pathlib import Path

from moot_agent import Assessment

BOARD = Path("/board")  # a folder that the test and every replica share


def assess(ctx):
    bootstrap = json.loads(Path(os.environ["MACP_BOOTSTRAP_FILE"]).read_text())
    report = {
        "host": socket.gethostname(),
        "command": Path("/proc/self/cmdline").read_text(),
        "runtime_token": bootstrap["auth_token"],
        "channel_token": bootstrap["moot"]["channel_token"],
    }
    with (BOARD / f"{ctx.run_id}.{ctx.participant_id}").open("a") as lines:
        lines.write(json.dumps(report) + "\n")
    time.sleep(ctx.inputs.get("seconds", 0))
    while "gate" in ctx.inputs and not (BOARD / ctx.inputs["gate"]).exists():
        time.sleep(0.1)
    return Assessment(ctx.inputs.get("say", "APPROVE"), reason=ctx.participant_id)
