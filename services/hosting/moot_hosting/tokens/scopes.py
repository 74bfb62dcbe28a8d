"""Who gets which powers. Every scope is spelt out, since the runtime's default for a missing one is often yes."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from moot_shared.contracts.launch import Launch
from moot_shared.contracts.wire import JsonObject

HOSTING = "moot-hosting"
AMBIENT_MODE = ""  # Signals carry no mode, and are refused unless this is listed

# With no allowed mode, the runtime refuses every envelope.
MUTE: JsonObject = {
    "can_start_sessions": False,
    "can_manage_mode_registry": False,
    "is_observer": False,
    "allowed_modes": [],
}
OBSERVER = MUTE | {"is_observer": True}
REGISTRAR = MUTE | {"can_manage_mode_registry": True}


class Minter(Protocol):
    async def mint(self, sender: str, scopes: JsonObject, seconds: int) -> str:
        """A new token that lasts at least that long."""

    def jwks(self) -> JsonObject: ...

    async def aclose(self) -> None: ...


class RunTokens(NamedTuple):
    observer: str
    registrar: str
    canceller: str
    agents: dict[str, str]  # by participant id


async def mint_canceller(minter: Minter, launch: Launch, seconds: int) -> str:
    """Only the initiator may cancel, so this bears its name, with none of its powers."""
    return await minter.mint(launch.initiator.participant_id, MUTE, seconds)


async def mint_for_run(minter: Minter, launch: Launch, seconds: int, overrides: Mapping[str, JsonObject]) -> RunTokens:
    senders = launch.initiator.session_start.participants
    observer, registrar, canceller, *agents = await asyncio.gather(
        minter.mint(HOSTING, OBSERVER, seconds),
        minter.mint(HOSTING, REGISTRAR, seconds),
        mint_canceller(minter, launch, seconds),
        *(minter.mint(sender, _agent_scopes(launch, sender, overrides.get(sender, {})), seconds) for sender in senders),
    )
    return RunTokens(observer, registrar, canceller, dict(zip(senders, agents, strict=True)))


def _agent_scopes(launch: Launch, sender: str, override: JsonObject) -> JsonObject:
    scopes = MUTE | {
        "can_start_sessions": sender == launch.initiator.participant_id,
        "allowed_modes": [launch.run_descriptor.session.mode_name, AMBIENT_MODE],
    }
    return {name: value for name, value in (scopes | override).items() if value is not None}
