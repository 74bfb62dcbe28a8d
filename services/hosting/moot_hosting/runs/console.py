"""Showing one run in the MACP console, by way of its control plane. Nothing that goes wrong here fails the run."""

import contextlib
import logging
from collections.abc import AsyncIterator

from moot_hosting.bridges.control_plane import ControlPlaneFault
from moot_hosting.hosted import as_hosted
from moot_hosting.runs.facilities import Facilities
from moot_hosting.runs.grants import grant_cancel
from moot_hosting.runs.journal import Journal
from moot_shared.contracts.launch import Plan

log = logging.getLogger(__name__)

CALLBACK_PREFIX = "/callbacks"
SERVICE = "control-plane"


async def register(facilities: Facilities, journal: Journal, plan: Plan) -> None:
    if facilities.control_plane is None:
        return
    run_id, token = journal.run.run_id, await grant_cancel(facilities.store, journal.run)
    url = f"{facilities.settings.public_url}{CALLBACK_PREFIX}/{run_id}/cancel"
    async with _optional(journal):
        registered = await facilities.control_plane.register(as_hosted(journal.run, plan).compiled, url, token)
        journal.registered(registered)


async def await_binding(facilities: Facilities, journal: Journal, plan: Plan) -> None:
    """The session's clock is running, so this takes a quarter of its time at most."""
    if facilities.control_plane and (registered := journal.run.control_plane_run):
        async with _optional(journal):
            await facilities.control_plane.bound(registered, plan.launch.initiator.session_start.ttl_ms / 4000)


@contextlib.asynccontextmanager
async def _optional(journal: Journal) -> AsyncIterator[None]:
    try:
        yield
    except ControlPlaneFault as fault:
        log.warning("run %s goes on without the control plane: %s", journal.run.run_id, fault)
        journal.degraded(SERVICE, str(fault))
