"""Who takes part in a session, and under which rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from moot_shared.contracts.bootstrap import Peer
from moot_shared.contracts.wire import JsonObject


@dataclass(frozen=True)
class Cast:
    peers: Sequence[Peer]
    initiator: str
    rules: JsonObject  # the runtime has checked them, and alone judges a commitment

    @property
    def everyone(self) -> list[str]:
        return [peer.participant_id for peer in self.peers]

    @property
    def judges(self) -> list[str]:
        """All but the stock coordinators, in the scenario's order."""
        return [peer.participant_id for peer in self.peers if peer.judges]

    def on_kit(self, participant_id: str) -> bool:
        return any(peer.on_kit for peer in self.peers if peer.participant_id == participant_id)

    def rule(self, section: str, name: str, default: Any = None) -> Any:
        return self.rules.get(section, {}).get(name, default)

    @property
    def committer(self) -> str:
        """The initiator, unless the policy gives the authority to other participants only."""
        named = self.rule("commitment", "designated_roles", [])
        if self.rule("commitment", "authority") != "designated_role" or self.initiator in named:
            return self.initiator
        # A coordinator is preferred, because a judge may still be thinking when the runtime has answered for it.
        designated = (peer for peer in self.peers if peer.participant_id in named)
        best = max(designated, key=lambda peer: (peer.on_kit, not peer.judges), default=None)
        return best.participant_id if best else self.initiator
