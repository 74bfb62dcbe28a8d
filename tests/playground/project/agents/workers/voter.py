"""A specialist on the plain MACP SDK. It evaluates, and votes as its first argument says."""

import json
import os
import sys

from agents.workers.wording import REASON
from macp_sdk.agent import from_bootstrap
from macp_sdk.errors import MacpAckError

participant = from_bootstrap()
with open(os.environ["MACP_BOOTSTRAP_FILE"]) as file:
    bootstrap = json.load(file)
variables = {name: value for name, value in os.environ.items() if name.startswith(("MACP_", "EXAMPLE_", "DESK"))}
variables["MACP_RUNTIME_TOKEN"] = variables["MACP_RUNTIME_TOKEN"] == bootstrap.pop("auth_token")
del bootstrap["moot"]
print(json.dumps({"variables": variables, "bootstrap": bootstrap, "folder": os.path.basename(os.getcwd())}))


def on_proposal(message, ctx):
    try:
        ctx.actions.evaluate(message.proposal_id, sys.argv[1], confidence=0.9, reason=REASON)
    except MacpAckError:
        print("a peer has already voted")
    ctx.actions.vote(message.proposal_id, sys.argv[1], reason=REASON)
    if voted := bootstrap["metadata"]["session_context"].get("voted"):
        open(voted, "w").close()


participant.on("Proposal", on_proposal).run()
