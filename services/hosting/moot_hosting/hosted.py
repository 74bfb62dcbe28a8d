"""A run in the shape that the playground's clients and console know. Pure."""

import msgspec
from msgspec.structs import asdict, replace

from moot_shared.contracts.agent import AgentSummary
from moot_shared.contracts.launch import Launch, Plan
from moot_shared.contracts.run import ExampleRun, HostedAgent, Run, RunAgent

_PARTICIPANT_KEYS = (
    "participantId",
    "agentRef",
    "transportIdentity",
    "framework",
    "entrypoint",
    "bootstrapStrategy",
    "bootstrapMode",
    "status",
    "participantMetadata",
)


def as_hosted(run: Run, plan: Plan) -> ExampleRun:
    hosted = [_hosted(run, agent, plan) for agent in run.agents]
    launch = _showing(plan.launch, run, hosted)
    return ExampleRun(launch, hosted, run.session_id, run.run_id, run.stream_url, run.control_plane_run)


def _hosted(run: Run, seat: RunAgent, plan: Plan) -> HostedAgent:
    agent = plan.agents[seat.agent_ref]
    summary = AgentSummary.of(agent, seat.role)
    command, *args = agent.command or ["python", "-m", "moot_agent"]
    process = {"attachedAt": run.started_at, "pid": seat.pid, "command": command, "args": args}
    metadata = {
        "role": seat.role,
        "agentRef": seat.agent_ref,
        "framework": seat.framework,
        "entrypoint": summary.entrypoint,
        "agentExecution": run.agent_execution,
        "hostMode": "external-process",
        "attachedRunId": run.run_id,
        "processAttached": seat.pid is not None,
    }
    return HostedAgent(
        **asdict(summary),
        participant_id=seat.participant_id,
        status="resolved" if seat.pid is None else "bootstrapped",
        participant_metadata=metadata | ({} if seat.pid is None else process),
    )


def _showing(launch: Launch, run: Run, hosted: list[HostedAgent]) -> Launch:
    """The launch with what hosting resolved, in the places where the playground's console looks for it."""
    participants = [{key: entry[key] for key in _PARTICIPANT_KEYS} for entry in msgspec.to_builtins(hosted)]
    session = launch.run_descriptor.session
    metadata = session.metadata | {"hostedParticipants": participants, "agentExecution": run.agent_execution}
    return replace(
        launch,
        run_descriptor=replace(launch.run_descriptor, session=replace(session, metadata=metadata)),
        scenario_meta=replace(launch.scenario_meta, agent_execution=run.agent_execution),
    )
