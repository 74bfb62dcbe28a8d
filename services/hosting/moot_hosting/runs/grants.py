"""Tokens that open one door of one run. The store keeps only their digests, so any hosting process can check them."""

import secrets
from typing import NamedTuple

from moot_hosting.store.contract import Store, patiently
from moot_shared.contracts.agent import Agent
from moot_shared.contracts.launch import Plan
from moot_shared.contracts.run import Run
from moot_shared.contracts.wire import digest
from moot_shared.correlation import current_run
from moot_shared.errors import Code, MootError

PREFIX = "moot."
_CANCEL = "cancel"
_CHANNEL = "channel:"


class Caller(NamedTuple):
    """An agent of a live run."""

    run: Run
    plan: Plan
    participant_id: str

    @property
    def agent(self) -> Agent:
        return next(
            self.plan.agents[each.agent_ref] for each in self.run.agents if each.participant_id == self.participant_id
        )


async def grant_channels(store: Store, run: Run) -> dict[str, str]:
    """A token for each participant."""
    tokens = {agent.participant_id: _new_token(run) for agent in run.agents}
    purposes = {digest(token): _CHANNEL + name for name, token in tokens.items()}
    await patiently(lambda: store.put_grants(run.run_id, purposes))
    return tokens


async def grant_cancel(store: Store, run: Run) -> str:
    token = _new_token(run)
    await patiently(lambda: store.put_grants(run.run_id, {digest(token): _CANCEL}))
    return token


async def channel_caller(store: Store, token: str) -> Caller:
    """The token alone says which run and which agent, so none can name another's."""
    run_id = token.removeprefix(PREFIX).partition(".")[0]
    purpose = await store.grant(run_id, digest(token)) or ""
    if purpose.startswith(_CHANNEL) and (run := await store.get(run_id)) and not run.ended:
        current_run.set(run_id)
        return Caller(run, await store.plan(run_id), purpose.removeprefix(_CHANNEL))
    raise MootError(Code.UNAUTHORIZED, "this channel token belongs to no live run")


async def check_may_cancel(store: Store, token: str, run_id: str) -> None:
    if await store.grant(run_id, digest(token)) != _CANCEL:
        raise MootError(Code.UNAUTHORIZED, "this token may not cancel this run")


def _new_token(run: Run) -> str:
    return f"{PREFIX}{run.run_id}.{secrets.token_urlsafe(32)}"
