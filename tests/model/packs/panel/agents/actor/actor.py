"""A whole agent made of the tools: it chairs where it can start the session, and otherwise votes."""

import json

from moot_agent.tools import tools_from_bootstrap

tools = {tool.name: tool for tool in tools_from_bootstrap()}


def awaited(kind, count=1):
    seen = []
    while len(found := [message for message in seen if message["type"] == kind]) < count:
        seen += json.loads(tools["macp_read_session"].invoke({"after": len(seen), "wait_seconds": 30}))["messages"]
    return found


if "macp_start_session" in tools:
    print(tools["macp_start_session"].invoke({}))
    awaited("Vote", 3)
    print(tools["macp_commit"].invoke({"action": "ship", "outcome_positive": True, "reason": "all have voted"}))
else:
    proposal = awaited("Proposal")[0]["payload"]["proposal_id"]
    print(tools["macp_vote"].invoke({"proposal_id": proposal, "vote": "APPROVE"}))
