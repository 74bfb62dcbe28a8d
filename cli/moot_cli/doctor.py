"""`moot doctor`: the order of the checks, and the run that ends them. It contacts only what the settings name."""

import asyncio
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import aclosing

from moot_catalog.roots import built_in_packs
from moot_catalog.settings import CatalogSettings
from moot_cli import doctor_machine as machine
from moot_cli import doctor_services as services
from moot_cli import process
from moot_cli.api import Api
from moot_cli.doctor_findings import Finding, Findings, report
from moot_cli.doctor_runtime import check_runtime
from moot_cli.stack import private_stack
from moot_cli.target import Target
from moot_compiler.settings import CompilerSettings
from moot_hosting.app import create_minter
from moot_hosting.settings import HostingSettings
from moot_shared import tracing
from moot_shared.client import ServiceClient
from moot_shared.contracts.run import RunRequest
from moot_shared.errors import Code, MootError

SCENARIO = "starter/expense-approval@1.0.0"

_RUN_SECONDS = 60
# No Redis above all: a stack on a deployment's Redis would take that deployment's runs from the queue.
_RUN_SETTINGS = ("MACP_RUNTIME_", "MACP_AUTH_", "MOOT_SIGNING_KEY_", "REGISTER_POLICIES_ON_LAUNCH")


async def doctor(stop: process.Stop, target: Target, as_json: bool) -> int:
    async with aclosing(
        _of_server(target.url, target.api_key) if target.url else _of_this_machine(target.env)
    ) as found:
        return await process.interruptible(stop, report(found, target.env, as_json))


async def _of_server(url: str, key: str | None) -> Findings:
    yield (server := await services.check_service("server", url, key, "--url or MOOT_URL", "MOOT_API_KEY"))
    if server.status != "ok":
        return
    async with aclosing(ServiceClient("Moot", url, key)) as client:
        api = Api(client)
        try:
            yield machine.judge_packs(len(await api.scenarios()), await api.problems(), "the server's packs")
        except MootError as error:
            yield Finding("packs", "failed", error.message, "Name the front door, and see the catalog's log.")
        yield await _check_run(api)


async def _of_this_machine(env: Mapping[str, str]) -> Findings:
    yield machine.check_python()
    for finding in machine.check_names(env):
        yield finding
    try:
        catalog, hosting = CatalogSettings.from_env(env), HostingSettings.from_env(env)
        CompilerSettings.from_env(env)
        if hosting.macp_runtime_address:
            hosting.check_runtime()
    except MootError as error:
        yield Finding("settings", "wrong", error.message, "Correct it, and run this again for the other checks.")
        return
    yield Finding("settings", "ok", "every value makes sense")
    for finding in machine.check_packs(catalog.packs_dir):
        yield finding
    yield (folder := machine.check_data_folder(hosting.moot_data_dir))
    async for finding in _of_side_services(env, catalog, hosting):
        yield finding
    if folder.status == "wrong":
        yield Finding("run", "skipped", "it needs the data folder, as do the checks of the runtime")
        return
    sound = True
    async for finding in _of_runtime(hosting):
        sound &= finding.status not in ("wrong", "failed")
        yield finding
    yield await _check_own_run(env, hosting) if sound else Finding("run", "skipped", "it needs the runtime")


async def _of_side_services(env: Mapping[str, str], catalog: CatalogSettings, hosting: HostingSettings) -> Findings:
    if catalog.redis_url:
        async for finding in services.check_redis(catalog.redis_url):
            yield finding
    else:
        yield Finding("redis", "skipped", "REDIS_URL is not set, so runs are kept in the data folder")
    for name, setting in {"catalog": "CATALOG_URL", "compiler": "COMPILER_URL"}.items():
        if url := env.get(setting):
            yield await services.check_service(name, url, hosting.neighbour_key, setting, "the first of AUTH_API_KEYS")
    if hosting.moot_model_url:
        yield await services.check_model(hosting)
    else:
        yield Finding("model", "skipped", "MOOT_MODEL_URL is not set, so every run is scripted")
    if url := hosting.macp_control_plane_url:
        yield await services.check_control_plane(url, hosting.macp_control_plane_api_key)
    if env.get(tracing.ENDPOINT):
        yield services.check_tracing(env)


async def _of_runtime(hosting: HostingSettings) -> Findings:
    if not hosting.macp_runtime_address:
        yield Finding("runtime", "skipped", "MACP_RUNTIME_ADDRESS is not set, so Moot brings its embedded runtime")
        return
    try:
        minter = create_minter(hosting)
    except MootError as error:
        yield Finding("runtime token", "wrong", error.message, "Check MOOT_SIGNING_KEY_FILE.")
        return
    async with aclosing(minter):
        async for finding in check_runtime(hosting, minter):
            yield finding


async def _check_own_run(env: Mapping[str, str], hosting: HostingSettings) -> Finding:
    """On a stack with a store of its own and the built-in packs, so that no code or model of the user's is run."""
    own = {name: value for name, value in env.items() if value and name.startswith(_RUN_SETTINGS)}
    if hosting.macp_runtime_address:
        own.setdefault("MOOT_SIGNING_KEY_FILE", str(hosting.moot_data_dir / "signing-key.pem"))
    if hosting.moot_provider == "exec":
        own["MOOT_PROVIDER"] = "exec"
    key = secrets.token_urlsafe()
    with tempfile.TemporaryDirectory(prefix="doctor-", dir=hosting.moot_data_dir) as folder:
        own |= {"MOOT_DATA_DIR": folder, "PACKS_DIR": str(built_in_packs())}
        try:
            async with private_stack(own, key) as url, aclosing(ServiceClient("Moot", url, key)) as client:
                return await _check_run(Api(client))
        except MootError as error:
            return Finding("run", "failed", error.message, f"`LOG_LEVEL=debug moot run {SCENARIO}` shows more.")


async def _check_run(api: Api) -> Finding:
    try:
        run = await api.start(RunRequest(scenario_ref=SCENARIO, run_label="moot doctor"))
        try:
            async with asyncio.timeout(_RUN_SECONDS):
                run = await api.ended(run)
        except TimeoutError:
            run = await api.cancel(run.run_id, "moot doctor gave up waiting")
            detail = f"run {run.run_id} was still {run.status} after {_RUN_SECONDS} s, and is now cancelled"
            return Finding("run", "failed", detail, "See the runbook, under a growing queue or a stuck run.")
    except MootError as error:
        if error.code in (Code.PACK_NOT_FOUND, Code.SCENARIO_NOT_FOUND, Code.VERSION_NOT_FOUND):
            return Finding("run", "skipped", f"the server has no {SCENARIO}", "Try one of yours with `moot run`.")
        return Finding("run", "failed", error.message, "See hosting's log.")
    if run.error:
        detail = f"{run.error.error_code}: {run.error.message}"
        return Finding("run", "failed", detail, f"`moot run {SCENARIO}` shows how far it gets.")
    return Finding("run", "ok", f"{SCENARIO} completed in {run.duration_ms} ms")
