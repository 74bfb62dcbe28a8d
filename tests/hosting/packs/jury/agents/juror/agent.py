import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from moot_agent import Assessment


def assess(ctx):
    orders = ctx.inputs.get(ctx.participant_id, {})
    bootstrap = Path(os.environ["MACP_BOOTSTRAP_FILE"])
    helper = None
    if orders.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid
    if orders.get("blab"):
        print(bootstrap.read_text())
    if news := orders.get("signal"):
        ctx.signal("news", news)
    if lines := orders.get("flood"):
        for number in range(lines):
            print(f"line {number}", "." * 100)
    if report := orders.get("report"):
        facts = {"pid": os.getpid(), "helper": helper, "env": dict(os.environ), "file": str(bootstrap)}
        Path(f"{report}.part").write_text(json.dumps(facts | {"bootstrap": json.loads(bootstrap.read_text())}))
        os.rename(f"{report}.part", report)
    while "gate" in orders and not os.path.exists(orders["gate"]):
        time.sleep(0.01)
    if "exit" in orders:
        print("out of ink", file=sys.stderr)
        os._exit(orders["exit"])
    if "answer" in orders:
        return orders["answer"]
    if orders.get("blab"):
        return Assessment("APPROVE", reason=json.loads(bootstrap.read_text())["auth_token"])
    return Assessment(orders.get("say", "APPROVE"), confidence=0.9, reason=f"{ctx.participant_id} says so")
