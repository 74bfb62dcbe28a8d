"""The coordination modes that this runtime serves. A mode is one pure state machine, listed here."""

from collections.abc import Mapping
from typing import Any

from moot_embedded.runtime.modes.contract import Mode
from moot_embedded.runtime.modes.decision import DECISION
from moot_embedded.runtime.modes.handoff import HANDOFF
from moot_embedded.runtime.modes.multi_round import MULTI_ROUND
from moot_embedded.runtime.modes.proposal import PROPOSAL
from moot_embedded.runtime.modes.quorum import QUORUM
from moot_embedded.runtime.modes.task import TASK

_ALL: tuple[Mode[Any, Any], ...] = (DECISION, PROPOSAL, TASK, HANDOFF, QUORUM, MULTI_ROUND)
MODES: Mapping[str, Mode[Any, Any]] = {mode.descriptor.mode: mode for mode in _ALL}
