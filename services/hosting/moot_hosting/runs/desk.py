"""What callers do with runs: submit, find, wait for, follow and cancel them."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable

import msgspec
from msgspec.structs import replace

from moot_hosting import lifecycle
from moot_hosting.runs.facilities import Facilities
from moot_hosting.runs.journal import now
from moot_hosting.runs.worker import Worker
from moot_hosting.store.mail import Resume, Suspend
from moot_hosting.store.records import Idempotency, StoreUnavailable, not_found
from moot_shared.client import ServiceClient
from moot_shared.contracts.launch import CompileRequest, Launch, Plan
from moot_shared.contracts.policy import DEFAULT_POLICY
from moot_shared.contracts.run import Event, Run, RunAgent, RunRequest, Status
from moot_shared.contracts.wire import digest
from moot_shared.correlation import correlation_id, current_run
from moot_shared.errors import Code, MootError
from moot_shared.tracing import traceparent

KEEPALIVE_SECONDS = 15
_SHORTEST_PREFIX = 6
_SLACK_SECONDS = 30
_CHANGE_SECONDS = 5


class Desk:
    def __init__(self, facilities: Facilities, compiler: ServiceClient, worker: Worker) -> None:
        self.settings = facilities.settings
        self.store = facilities.store
        self._compiler = compiler
        self._worker = worker
        self._closing = False

    def close(self) -> None:
        """Answer those who wait now. They can ask another replica."""
        self._closing = True
        self.store.wakeups.wake_all()

    async def plan(self, request: RunRequest) -> Plan:
        asked = CompileRequest(request.scenario_ref, request.template_id, request.mode, request.inputs)
        plan = await self._compiler.post("/launch/plan", asked, Plan)
        return replace(plan, launch=_with_callers_labels(plan.launch, request))

    async def submit(self, plan: Plan, label: str | None, idempotency_key: str | None) -> Run:
        """Queue a run with its code, so that nothing that happens to the packs afterwards can change it."""
        for bundle in {agent.bundle for agent in plan.agents.values()}:
            if not await self.store.has_bundle(bundle):
                await self.store.put_bundle(
                    bundle, bytes(await self._compiler.get(f"/launch/bundles/{bundle}", msgspec.Raw))
                )
        if self._worker.draining and not self.store.shared:
            raise MootError(Code.SERVICE_UNAVAILABLE, "hosting is stopping, and takes no more runs")
        run = _new_run(plan, label, has_model=bool(self.settings.moot_model_url))
        key = idempotency_key or plan.launch.run_descriptor.execution.idempotency_key
        fingerprint = digest([run.scenario_ref, run.template_id, run.inputs])
        # A caller can choose a new key to try again, but a pack's key would pin a failure for ever.
        idempotency = Idempotency(key, fingerprint, retries=not idempotency_key) if key else None
        queued = Event(lifecycle.UNNUMBERED, "run.queued", run.created_at)
        run = await self.store.add(run, plan, queued, idempotency, self.settings.moot_queue_limit)
        current_run.set(run.run_id)
        self._worker.wake()
        return run

    async def find(self, run_id: str) -> Run:
        """By its id, or by the start of its id."""
        run = await self.store.get(run_id)
        if run is None and len(run_id) >= _SHORTEST_PREFIX:
            match await self.store.ids_starting(run_id):
                case [only]:
                    run = await self.store.get(only)
                case [_, _]:
                    raise MootError(Code.BAD_REQUEST, f"several run ids start with {run_id}; give more of it")
        if run is None:
            raise not_found(run_id)
        current_run.set(run.run_id)
        return run

    async def wait(self, run: Run, seconds: float, until: Callable[[Run], bool] = lambda run: run.ended) -> Run:
        """The run once the condition holds, or as it is when the time is up."""
        with self.store.wakeups.watch(run.run_id) as changed, contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while True:
                    with contextlib.suppress(StoreUnavailable):
                        run = await self.find(run.run_id)
                    if until(run) or self._closing:
                        break
                    await changed()
        return run

    async def started(self, run: Run) -> Run:
        """The run once its agents have been let go, or it has failed."""
        seconds = self.settings.moot_start_timeout_ms / 1000 + _SLACK_SECONDS
        return await self.wait(run, seconds, until=lambda run: run.status != "starting")

    async def follow(self, run: Run, after: int) -> AsyncIterator[list[Event]]:
        """Batches of events up to the last one, with an empty batch after each long silence."""
        spoke_at = time.monotonic()
        with self.store.wakeups.watch(run.run_id) as changed:
            while True:
                # Read before the events: a run that had ended by then has none that this pass would miss.
                try:
                    latest = await self.store.get(run.run_id)
                    events, ended = await self.store.events(run.run_id, after), latest is None or latest.ended
                except StoreUnavailable:
                    events, ended = [], False
                if events or time.monotonic() - spoke_at >= KEEPALIVE_SECONDS:
                    yield events
                    spoke_at = time.monotonic()
                if ended or self._closing:
                    return
                after = events[-1].id if events else after
                await changed()

    async def cancel(self, run: Run, reason: str | None) -> Run:
        """The request is stored, so it takes effect whichever process holds the run."""
        if run.ended and run.status != "cancelled":
            raise MootError(Code.RUN_ENDED, f"run {run.run_id} has already {run.status}, so there is nothing to cancel")
        await self.store.request_cancel(run.run_id, reason or "cancelled on request")
        self._worker.wake()
        return run

    async def suspend(self, run: Run, reason: str | None) -> Run:
        if not (await self.store.plan(run.run_id)).launch.initiator.session_start.max_suspend_ms:
            message = f"{run.scenario_ref} sets no launch.maxSuspendMs, so its agents' tokens could expire meanwhile"
            raise MootError(Code.RUN_CONFLICT, message)
        return await self._change(run, Suspend(reason or "suspended on request"), "running", "suspended")

    async def resume(self, run: Run, reason: str | None) -> Run:
        return await self._change(run, Resume(reason or "resumed on request"), "suspended", "running")

    async def _change(self, run: Run, order: Suspend | Resume, before: Status, after: Status) -> Run:
        if run.status == after:
            return run
        if run.status != before:
            code = Code.RUN_ENDED if run.ended else Code.RUN_CONFLICT
            raise MootError(code, f"run {run.run_id} is {run.status}, and this needs one that is {before}")
        await self.store.post(run.run_id, order)
        return await self.wait(run, _CHANGE_SECONDS, until=lambda run: run.status != before)


def _with_callers_labels(launch: Launch, request: RunRequest) -> Launch:
    descriptor = launch.run_descriptor
    execution = replace(
        descriptor.execution,
        tags=list(dict.fromkeys([*(descriptor.execution.tags or []), *(request.tags or [])])),
        requester=request.requester or descriptor.execution.requester,
    )
    label = {"runLabel": request.run_label} if request.run_label else {}
    session = replace(descriptor.session, metadata=descriptor.session.metadata | label)
    return replace(launch, run_descriptor=replace(descriptor, execution=execution, session=session))


def _new_run(plan: Plan, label: str | None, *, has_model: bool) -> Run:
    launch = plan.launch
    agents = [(binding, plan.agents[binding.agent_ref]) for binding in launch.participant_bindings]
    return Run(
        run_id=launch.session_id,
        session_id=launch.session_id,
        scenario_ref=launch.display.scenario_ref,
        template_id=launch.display.template_id,
        title=launch.display.title,
        mode_name=launch.run_descriptor.session.mode_name,
        policy_id=launch.run_descriptor.session.policy_version or DEFAULT_POLICY,
        inputs=plan.inputs,
        snapshot_digest=plan.snapshot_digest,
        stale=plan.stale,
        correlation_id=correlation_id.get(),
        stream_url=f"/runs/{launch.session_id}/events",
        agent_execution=(launch.scenario_meta.agent_execution or "llm") if has_model else "deterministic",
        agents=[
            RunAgent(binding.participant_id, agent.ref, binding.role, agent.framework, agent.transport_identity)
            for binding, agent in agents
        ],
        tags=launch.run_descriptor.execution.tags or [],
        label=label,
        created_at=now(),
        traceparent=traceparent(),
    )
