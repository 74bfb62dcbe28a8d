"""What any hosting process leaves in the store for the one that holds a run."""

import msgspec

from moot_shared.contracts.bootstrap import Undecided
from moot_shared.contracts.wire import JsonObject


class Ready(msgspec.Struct, frozen=True, tag=True):
    participant_id: str


class NoDecision(msgspec.Struct, frozen=True, tag=True):
    note: Undecided


class Remark(msgspec.Struct, frozen=True, tag=True):
    """Becomes an event of this type."""

    event_type: str
    participant_id: str
    data: JsonObject


class Suspend(msgspec.Struct, frozen=True, tag=True):
    reason: str


class Resume(msgspec.Struct, frozen=True, tag=True):
    reason: str


Mail = Ready | NoDecision | Remark | Suspend | Resume

decode_mail = msgspec.json.Decoder(Mail).decode


def mailbox(run_id: str) -> str:
    """The name under which a run's holder waits for wake-ups."""
    return f"{run_id}/mail"
