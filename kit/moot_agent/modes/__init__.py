"""One driver per coordination mode. A driver plays an agent's part on a subscribed session, to its end."""

from collections.abc import Callable

from macp_sdk import MODE_DECISION

from moot_agent.errors import AgentError
from moot_agent.judge import Judge
from moot_agent.modes.decision import driver as decision
from moot_agent.session import Session

Driver = Callable[[Session, Judge | None], None]

_DRIVERS: dict[str, Driver] = {MODE_DECISION: decision.play}


def driver_for(mode: str) -> Driver:
    if mode not in _DRIVERS:
        raise AgentError(f"the kit has no driver for the mode '{mode}'; it plays {', '.join(_DRIVERS)}")
    return _DRIVERS[mode]
