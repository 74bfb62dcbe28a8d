"""The coordination modes that this runtime serves. A mode is one pure state machine, listed here."""

from collections.abc import Mapping
from typing import Any

from moot_embedded.runtime.modes.contract import Mode
from moot_embedded.runtime.modes.decision import DECISION

MODES: Mapping[str, Mode[Any, Any]] = {mode.descriptor.mode: mode for mode in (DECISION,)}
