"""A compiled scenario: what the compiler is asked and what it answers."""

from typing import Literal

from msgspec import field

from moot_shared.contracts.agent import Agent
from moot_shared.contracts.policy import Policy
from moot_shared.contracts.scenario import Actions, AgentExecution, Execution, RuntimeChoice
from moot_shared.contracts.wire import JsonObject, Sparse, Wire

LaunchMode = Literal["sandbox", "live"]


class CompileRequest(Sparse, frozen=True):
    scenario_ref: str
    template_id: str | None = None
    mode: LaunchMode | None = None
    inputs: JsonObject = {}


class SessionStart(Sparse, frozen=True):
    intent: str
    participants: list[str]
    ttl_ms: int
    mode_version: str
    configuration_version: str
    policy_version: str | None = None
    max_suspend_ms: int | None = None
    context_id: str | None = None
    extensions: dict[str, str] | None = None


class Kickoff(Sparse, frozen=True):
    message_type: str
    payload: JsonObject
    payload_type: str | None = None
    sender: str | None = field(name="from", default=None)  # always set in ScenarioMeta.kickoffs


class Initiator(Sparse, frozen=True):
    participant_id: str
    session_start: SessionStart
    kickoff: Kickoff | None = None


class SessionParticipant(Wire, frozen=True):
    id: str


class SessionDescriptor(Sparse, frozen=True):
    session_id: str
    mode_name: str
    mode_version: str
    configuration_version: str
    ttl_ms: int
    participants: list[SessionParticipant]
    metadata: JsonObject
    policy_version: str | None = None


class RunDescriptor(Wire, frozen=True):
    """Knows nothing of scenarios. The MACP control plane refuses any further key."""

    mode: LaunchMode
    runtime: RuntimeChoice
    session: SessionDescriptor
    execution: Execution


class ScenarioMeta(Sparse, frozen=True):
    initiator_participant_id: str
    kickoffs: list[Kickoff]
    commitments: list[JsonObject]
    policy_hints: JsonObject | None = None
    session_context: JsonObject | None = None
    agent_execution: AgentExecution | None = None
    actions: Actions | None = None


class Display(Sparse, frozen=True):
    title: str
    scenario_ref: str
    template_id: str | None = None
    expected_decision_kinds: list[str] | None = None


class Binding(Sparse, frozen=True):
    participant_id: str
    role: str
    agent_ref: str
    metadata: JsonObject | None = None


class Launch(Wire, frozen=True):
    """The answer to POST /launch/compile."""

    session_id: str
    mode: LaunchMode
    initiator: Initiator
    run_descriptor: RunDescriptor
    scenario_meta: ScenarioMeta
    display: Display
    participant_bindings: list[Binding]


class Plan(Wire, frozen=True):
    """A launch with all that running it takes, pinned to one snapshot: the answer to POST /launch/plan."""

    launch: Launch
    inputs: JsonObject  # with the defaults merged in
    snapshot_digest: str
    agents: dict[str, Agent]  # by agentRef
    policy: Policy | None  # None for a reserved policy
    stale: str | None
