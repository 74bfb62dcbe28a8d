"""Hosting, put together."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from litestar import get

from moot_hosting import metrics
from moot_hosting.api.callbacks import callbacks_router
from moot_hosting.api.channel import CHANNEL_PREFIX, channel_router
from moot_hosting.api.draining import Draining
from moot_hosting.api.examples import examples_router
from moot_hosting.api.model import model_router
from moot_hosting.api.runs import runs_router
from moot_hosting.bridges.control_plane import ControlPlane
from moot_hosting.macp.connection import Runtime
from moot_hosting.models.endpoint import Endpoint
from moot_hosting.providers.contract import Provider
from moot_hosting.providers.process import ProcessProvider
from moot_hosting.runs.console import CALLBACK_PREFIX
from moot_hosting.runs.desk import Desk
from moot_hosting.runs.facilities import Facilities
from moot_hosting.runs.worker import Worker
from moot_hosting.settings import HostingSettings
from moot_hosting.store.contract import Store
from moot_hosting.store.presence import Presence
from moot_hosting.store.sqlite import SqliteStore
from moot_hosting.tokens.auth_service import AuthService
from moot_hosting.tokens.own_key import OwnKey, ensure_key
from moot_hosting.tokens.scopes import Minter
from moot_shared.client import ServiceClient
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError
from moot_shared.web import create_service

JWKS_PATH = "/.well-known/jwks.json"


def create_app(settings: HostingSettings) -> Draining:
    settings.check_runtime()
    model = Endpoint(settings) if settings.moot_model_url else None
    data = settings.moot_data_dir.absolute()
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        minter = create_minter(settings)
        presence = Presence(data / "hosts")
        store = _store(settings, presence)
    except OSError as error:
        message = f"cannot use {data} as the data folder ({error}); choose another with MOOT_DATA_DIR or --data-dir"
        raise MootError(Code.INVALID_CONFIG, message) from error
    provider = _provider(settings, presence)
    facilities = Facilities(settings, store, minter, Runtime(settings), provider, _control_plane(settings))
    compiler = ServiceClient("the compiler", settings.compiler_url, settings.neighbour_key)
    worker = Worker(facilities)
    desk = Desk(facilities, compiler, worker)

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.callback(presence.close)
            for part in (store, minter, compiler, facilities.runtime, provider, facilities.control_plane, model):
                if part:
                    stack.push_async_callback(part.aclose)
            presence.sweep()
            await store.open()
            if settings.moot_warm and isinstance(provider, ProcessProvider):
                provider.warm_installed()
            async with worker.working():
                yield

    async def ready() -> None:
        if worker.draining:
            raise MootError(Code.SERVICE_UNAVAILABLE, "hosting is stopping")
        await store.ping()
        await facilities.runtime.check_health()

    async def drain() -> None:
        await worker.drain()
        desk.close()

    @get(JWKS_PATH, summary="The keys that the runtime checks hosting's tokens with")
    async def jwks() -> JsonObject:
        return minter.jwks()

    service = create_service(
        "hosting",
        settings,
        [
            runs_router(desk),
            examples_router(desk),
            channel_router(desk),
            model_router(desk, model),
            callbacks_router(desk),
            jwks,
        ],
        lifespan=[lifespan],
        ready=ready,
        gauges=lambda: metrics.gauges(store.queued, worker.live_runs, settings.moot_run_slots),
        open_prefixes=[CHANNEL_PREFIX, CALLBACK_PREFIX, JWKS_PATH],
    )
    return Draining(service, drain)


def _store(settings: HostingSettings, presence: Presence) -> Store:
    if not settings.redis_url:
        return SqliteStore(settings.moot_data_dir / "runs.db", presence)
    from moot_hosting.store.redis import RedisStore  # a tenth of a second that a laptop need not pay

    return RedisStore(settings.redis_url, settings.moot_lease_ms)


def _provider(settings: HostingSettings, presence: Presence) -> Provider:
    if settings.moot_provider == "jobs":
        from moot_hosting.providers.jobs import JobProvider

        return JobProvider(settings)
    return ProcessProvider(presence.folder, fork=settings.moot_provider == "fork", inherited=settings.moot_agent_env)


def create_minter(settings: HostingSettings) -> Minter:
    if url := settings.macp_auth_service_url:
        return AuthService(url, settings.macp_auth_service_api_key, settings.macp_auth_service_timeout_ms)
    key_file = settings.moot_signing_key_file or ensure_key(settings.moot_data_dir / "signing-key.pem")
    return OwnKey(
        key_file, settings.macp_auth_issuer, settings.macp_auth_audience, map(Path, settings.moot_published_key_files)
    )


def _control_plane(settings: HostingSettings) -> ControlPlane | None:
    if url := settings.macp_control_plane_url:
        return ControlPlane(url, settings.macp_control_plane_api_key, settings.macp_control_plane_timeout_ms)
    return None
