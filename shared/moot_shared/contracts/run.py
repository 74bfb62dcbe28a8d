"""A run: how it is asked for, its record, and its events."""

from datetime import datetime
from typing import Literal

from moot_shared.contracts.agent import AgentSummary, Framework
from moot_shared.contracts.launch import CompileRequest, Launch
from moot_shared.contracts.scenario import AgentExecution, Requester
from moot_shared.contracts.wire import JsonObject, Sparse, Wire
from moot_shared.errors import Code

Status = Literal["queued", "starting", "running", "suspended", "completed", "failed", "cancelled"]
FINAL_STATUSES: frozenset[Status] = frozenset({"completed", "failed", "cancelled"})
UNDECIDED = "undecided"


class RunRequest(CompileRequest, frozen=True):
    bootstrap_agents: bool | None = None
    tags: list[str] | None = None
    requester: Requester | None = None
    run_label: str | None = None


class CancelRequest(Sparse, frozen=True):
    reason: str | None = None


class Vote(Wire, frozen=True):
    participant_id: str
    vote: str
    reason: str


class Outcome(Wire, frozen=True):
    action: str
    positive: bool | None  # None where the action is UNDECIDED
    reason: str
    votes: list[Vote]
    denials: list[str] = []  # the runtime's codes, where it refused every commitment


class RunError(Wire, frozen=True):
    error_code: Code
    message: str


class RunAgent(Wire, frozen=True):
    participant_id: str
    agent_ref: str
    role: str
    framework: Framework
    transport_identity: str
    pid: int | None = None
    exit_code: int | None = None  # negative for a signal


class ControlPlaneRun(Sparse, frozen=True):
    """The MACP control plane's answer when the run was registered there. Its `runId` is its own."""

    run_id: str
    session_id: str
    status: str
    trace_id: str | None = None


class Run(Wire, frozen=True):
    run_id: str
    session_id: str
    scenario_ref: str
    template_id: str | None
    title: str
    mode_name: str
    policy_id: str
    inputs: JsonObject
    snapshot_digest: str
    stale: str | None  # where a last good copy ran, what was wrong with the files
    correlation_id: str
    stream_url: str
    agent_execution: AgentExecution
    agents: list[RunAgent]
    tags: list[str]
    label: str | None
    created_at: datetime
    status: Status = "queued"
    outcome: Outcome | None = None
    error: RunError | None = None
    degraded: list[str] = []
    control_plane_run: ControlPlaneRun | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    duration_ms: int | None = None  # from created to ended
    traceparent: str | None = None  # of the request that queued it, where hosting exports traces

    @property
    def ended(self) -> bool:
        return self.status in FINAL_STATUSES


class RunPage(Wire, frozen=True):
    """Newest first. Pass `nextCursor` as `cursor` for the next page."""

    runs: list[Run]
    next_cursor: str | None


class Event(Sparse, frozen=True):
    """One entry in a run's stream.

    run.queued, run.starting, run.running, run.suspended, run.resumed: the status changed.
    run.adopted: another hosting process goes on with the run.
    run.registered, run.degraded: the control plane took the run; a side service failed.
    agent.started, agent.exited: `participantId`, and `data` with `pid` or `exitCode`.
    message: an envelope that the runtime accepted; `participantId` sent it, and `data` is its payload.
    signal, progress: the same, for what an agent announced beside the session.
    model.call: `participantId` called the real model; `data` has its tokens, which are null where unknown.
    run.complete, run.error: the last event, with the final `run`. A cancelled run ends with run.error.
    """

    id: int
    type: str
    at: datetime
    participant_id: str | None = None
    message_type: str | None = None
    message_id: str | None = None
    data: JsonObject | None = None
    run: Run | None = None


class HostedAgent(AgentSummary, frozen=True, kw_only=True):
    participant_id: str
    status: Literal["resolved", "bootstrapped"]
    participant_metadata: JsonObject


class ExampleRun(Sparse, frozen=True):
    """The answer to POST /examples/run. The ids are absent where no agent was to be started."""

    compiled: Launch
    hosted_agents: list[HostedAgent]
    session_id: str | None = None
    run_id: str | None = None
    stream_url: str | None = None
    control_plane_run: ControlPlaneRun | None = None
