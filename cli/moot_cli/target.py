"""Where a command is to be carried out."""

from collections.abc import Mapping
from typing import NamedTuple


class Target(NamedTuple):
    url: str | None  # None for a local stack
    env: Mapping[str, str]

    @property
    def api_key(self) -> str | None:
        keys = self.env.get("MOOT_API_KEY") or self.env.get("AUTH_API_KEYS", "").strip(", ").split(",")[0]
        return keys.strip() or None
