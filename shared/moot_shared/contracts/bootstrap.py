"""What hosting tells an agent, in the file named by MACP_BOOTSTRAP_FILE, and what the agent tells hosting.

The file is in the MACP SDKs' flat format. They ignore `metadata`, which the playground defined, and `moot`.

The channel is HTTP at `moot.channel_url`, with `moot.channel_token` as a bearer token:

    GET  /bundle   the agent's code
    POST /ready    says that the code has loaded and, from the initiator, that SessionStart was accepted.
                   Answers 204 once every agent is ready and hosting observes the session. An initiator that is a
                   `command` has yet to start the session, so it is answered at once
    POST /notes    a Note
    POST /model    a ModelRequest, answered with a ModelReply, in a run whose `agent_execution` is llm
"""

import msgspec

from moot_shared.contracts.agent import Agent
from moot_shared.contracts.launch import Kickoff
from moot_shared.contracts.policy import Policy
from moot_shared.contracts.scenario import Actions, AgentExecution
from moot_shared.contracts.wire import JsonObject

BOOTSTRAP_VARIABLE = "MACP_BOOTSTRAP_FILE"


class Flat(msgspec.Struct, frozen=True, omit_defaults=True):
    """snake_case on the wire."""


class FlatSessionStart(Flat, frozen=True):
    intent: str
    participants: list[str]
    ttl_ms: int
    mode_version: str
    configuration_version: str
    policy_version: str
    max_suspend_ms: int | None = None
    context_id: str | None = None
    extensions: dict[str, str] | None = None


class FlatKickoff(Flat, frozen=True):
    message_type: str
    payload: JsonObject
    payload_type: str | None = None


class FlatInitiator(Flat, frozen=True):
    session_start: FlatSessionStart
    kickoff: FlatKickoff | None = None


class Metadata(Flat, frozen=True):
    run_id: str
    trace_id: str
    scenario_ref: str
    role: str
    framework: str
    agent_ref: str
    session_context: JsonObject  # the rendered contextTemplate, or the inputs where there is none
    policy_hints: JsonObject | None = None


class Peer(Flat, frozen=True):
    participant_id: str
    role: str
    judges: bool  # False for the stock coordinator, which has no judgement of its own
    on_kit: bool  # False for a `command`, which speaks MACP itself and keeps none of the kit's rules


class KitSettings(Flat, frozen=True):
    channel_url: str
    channel_token: str
    agent: Agent
    config: JsonObject  # the participant's `metadata` in the scenario
    initiator_id: str
    peers: list[Peer]  # every participant, this one included
    kickoffs: list[Kickoff]  # every kickoff, in order, whoever sends it
    policy: Policy  # as the runtime holds it
    actions: Actions
    agent_execution: AgentExecution
    root_certificates: str | None = None  # PEM, where the runtime's certificate has a private authority
    traceparent: str | None = None  # of this agent's span, where hosting exports traces


class Bootstrap(Flat, frozen=True):
    participant_id: str
    session_id: str
    mode: str
    runtime_url: str
    auth_token: str
    secure: bool
    allow_insecure: bool
    participants: list[str]
    mode_version: str
    configuration_version: str
    policy_version: str  # the id that the runtime knows the policy by
    metadata: Metadata
    moot: KitSettings
    initiator: FlatInitiator | None = None


class Undecided(Flat, frozen=True, tag="undecided"):
    """From the agent that commits: no commitment can be made. Hosting then cancels the session."""

    reason: str
    denials: list[str]
    last_message_id: str  # the last envelope it saw, so that hosting's transcript is whole before the run ends


class Backoff(Flat, frozen=True, tag="backoff"):
    """The agent was rate-limited, and waits before it tries again."""

    reason: str
    seconds: float


Note = Undecided | Backoff
