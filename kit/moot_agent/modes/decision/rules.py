"""The few rules of a Decision policy that shape what agents send. The runtime alone judges a commitment."""

import msgspec


class Quorum(msgspec.Struct, frozen=True):
    type: str = "count"
    value: float = 0

    def is_met(self, voters: int, participants: int) -> bool:
        return (voters / participants * 100 if self.type == "percentage" else voters) >= self.value


class Voting(msgspec.Struct, frozen=True):
    algorithm: str = "none"
    threshold: float = 0.5
    quorum: Quorum = Quorum()
    weights: dict[str, float] = {}


class Commitment(msgspec.Struct, frozen=True):
    require_vote_quorum: bool = False
    allow_decline_over_approval: bool = False


class Rules(msgspec.Struct, frozen=True):
    voting: Voting = msgspec.field(default_factory=Voting)
    commitment: Commitment = msgspec.field(default_factory=Commitment)
