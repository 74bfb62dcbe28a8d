"""One driver per coordination mode. A driver plays an agent's part on a subscribed session, to its end."""

from collections.abc import Callable
from functools import partial

import macp_sdk

from moot_agent.errors import AgentError
from moot_agent.judge import Judge
from moot_agent.modes import handoff, multi_round, proposal, quorum, task, turns
from moot_agent.modes.decision import driver as decision
from moot_agent.session import Session

Driver = Callable[[Session, Judge | None], None]

_DRIVERS: dict[str, Driver] = {
    macp_sdk.MODE_DECISION: decision.play,
    macp_sdk.MODE_PROPOSAL: partial(turns.play, proposal.Bargaining),
    macp_sdk.MODE_TASK: partial(turns.play, task.Delegation),
    macp_sdk.MODE_HANDOFF: partial(turns.play, handoff.Escalation),
    macp_sdk.MODE_QUORUM: partial(turns.play, quorum.Approval),
    macp_sdk.MODE_MULTI_ROUND: partial(turns.play, multi_round.Rounds),
}


def driver_for(mode: str) -> Driver:
    if mode not in _DRIVERS:
        raise AgentError(f"the kit has no driver for the mode '{mode}'; it plays {', '.join(_DRIVERS)}")
    return _DRIVERS[mode]
