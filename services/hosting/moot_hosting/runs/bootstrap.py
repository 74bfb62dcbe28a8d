"""What each agent of a run is told. Pure."""

from typing import NamedTuple

from moot_shared.contracts.agent import Agent
from moot_shared.contracts.bootstrap import (
    Bootstrap,
    FlatInitiator,
    FlatKickoff,
    FlatSessionStart,
    KitSettings,
    Metadata,
    Peer,
)
from moot_shared.contracts.launch import Binding, Initiator, Plan
from moot_shared.contracts.policy import Policy
from moot_shared.contracts.run import Run
from moot_shared.contracts.scenario import Actions


class Whereabouts(NamedTuple):
    """How an agent reaches the runtime and hosting."""

    runtime_address: str
    secure: bool
    root_certificates: str | None
    channel_url: str


def bootstrap(
    run: Run, plan: Plan, binding: Binding, policy: Policy, where: Whereabouts, runtime_token: str, channel_token: str
) -> Bootstrap:
    launch, agent = plan.launch, plan.agents[binding.agent_ref]
    session, meta = launch.run_descriptor.session, launch.scenario_meta
    initiates = binding.participant_id == launch.initiator.participant_id
    return Bootstrap(
        participant_id=binding.participant_id,
        session_id=launch.session_id,
        mode=session.mode_name,
        runtime_url=where.runtime_address,
        auth_token=runtime_token,
        secure=where.secure,
        allow_insecure=not where.secure,
        participants=launch.initiator.session_start.participants,
        mode_version=session.mode_version,
        configuration_version=session.configuration_version,
        policy_version=policy.policy_id,
        initiator=_initiator(launch.initiator, policy) if initiates else None,
        metadata=Metadata(
            run_id=run.run_id,
            trace_id=run.correlation_id,
            scenario_ref=run.scenario_ref,
            role=binding.role,
            framework=agent.framework,
            agent_ref=agent.ref,
            session_context=plan.inputs if meta.session_context is None else meta.session_context,
            policy_hints=meta.policy_hints,
        ),
        moot=KitSettings(
            channel_url=where.channel_url,
            channel_token=channel_token,
            agent=agent,
            config=binding.metadata or {},
            initiator_id=launch.initiator.participant_id,
            peers=[_peer(each, plan.agents[each.agent_ref]) for each in launch.participant_bindings],
            kickoffs=meta.kickoffs,
            policy=policy,
            actions=meta.actions or Actions(),
            agent_execution=run.agent_execution,
            root_certificates=where.root_certificates,
        ),
    )


def _peer(binding: Binding, agent: Agent) -> Peer:
    return Peer(binding.participant_id, binding.role, judges=agent.judges, on_kit=agent.command is None)


def _initiator(initiator: Initiator, policy: Policy) -> FlatInitiator:
    start, kickoff = initiator.session_start, initiator.kickoff
    return FlatInitiator(
        FlatSessionStart(
            intent=start.intent,
            participants=start.participants,
            ttl_ms=start.ttl_ms,
            mode_version=start.mode_version,
            configuration_version=start.configuration_version,
            policy_version=policy.policy_id,
            max_suspend_ms=start.max_suspend_ms,
            context_id=start.context_id,
            extensions=start.extensions,
        ),
        FlatKickoff(kickoff.message_type, kickoff.payload, kickoff.payload_type) if kickoff else None,
    )
