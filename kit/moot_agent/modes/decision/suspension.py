"""The playground's demonstration of suspending a session, for a coordinator whose agent.yaml asks for it."""

import os

from moot_agent.errors import AgentError
from moot_shared.contracts.bootstrap import Bootstrap

INPUT_VARIABLE = "MOOT_SUSPEND_DEMO_INPUT"  # names the input in which the word `suspend` sets it off
HOLD_VARIABLE = "RISK_DECIDER_SUSPEND_HOLD_MS"


def hold_seconds(bootstrap: Bootstrap) -> float | None:
    """How long to keep this session suspended before the commitment, if at all."""
    env = bootstrap.moot.agent.env
    name = env.get(INPUT_VARIABLE)
    if not name or "suspend" not in str(bootstrap.metadata.session_context.get(name, "")).lower():
        return None
    milliseconds = env.get(HOLD_VARIABLE, os.environ.get(HOLD_VARIABLE, "")).strip() or "8000"
    if not milliseconds.isdecimal():
        raise AgentError(f"{HOLD_VARIABLE} is {milliseconds!r}, not a whole number of milliseconds")
    return int(milliseconds) / 1000
