"""The parts of a scenario that authors write and the compiler renders."""

from typing import Annotated, Literal

from msgspec import Meta, field

from moot_shared.contracts.wire import JsonObject, Sparse, Wire

Name = Annotated[str, Meta(min_length=1)]
AgentExecution = Literal["llm", "deterministic"]
MAX_TTL_MS = 86_400_000  # the runtime's own limit


class RuntimeChoice(Sparse, frozen=True):
    kind: Name
    version: str | None = None


class Participant(Sparse, frozen=True):
    id: Name
    role: Name
    agent_ref: Name
    display_name: str | None = None
    description: str | None = None
    transport_identity: str | None = None
    metadata: JsonObject | None = None


class ProtoPayload(Sparse, frozen=True):
    type_name: str
    value: JsonObject | str


class PayloadEnvelope(Sparse, frozen=True):
    encoding: Literal["json", "text", "base64", "proto"]
    media_type: str | None = None
    json: JsonObject | str | None = None
    text: str | None = None
    base64: str | None = None
    proto: ProtoPayload | None = None


class KickoffTemplate(Sparse, frozen=True):
    """A payload given as a string is a placeholder for the whole object."""

    sender: str | None = field(name="from", default=None)
    to: list[str] = []
    kind: Literal["request", "broadcast", "proposal", "context"] | None = None
    message_type: str | None = None
    payload: JsonObject | str | None = None
    payload_envelope: PayloadEnvelope | None = None
    metadata: JsonObject | None = None


class CommitmentDefinition(Sparse, frozen=True):
    id: Name
    title: str
    description: str | None = None
    required_roles: list[str] | None = None
    policy_ref: str | None = None


class Actions(Wire, frozen=True):
    """What the stock coordinator calls a positive and a negative outcome."""

    positive: Name = "approve"
    negative: Name = "decline"


class LaunchSpec(Sparse, frozen=True):
    mode_name: Name
    mode_version: Name
    configuration_version: Name
    ttl_ms: Annotated[int, Meta(gt=0, le=MAX_TTL_MS)]
    participants: Annotated[list[Participant], Meta(min_length=1)]
    policy_version: str | None = None
    policy_hints: JsonObject | None = None
    max_suspend_ms: Annotated[int, Meta(ge=0)] | None = None
    initiator_participant_id: str | None = None
    agent_execution: AgentExecution | None = None
    actions: Actions | None = None
    commitments: list[CommitmentDefinition] | None = None
    context_template: JsonObject | None = None
    context_id: str | None = None
    extensions: dict[str, str] | None = None
    kickoff_template: list[KickoffTemplate] | None = None
    metadata_template: JsonObject | None = None

    @property
    def initiator(self) -> str:
        first_sender = self.kickoff_template[0].sender if self.kickoff_template else None
        return self.initiator_participant_id or first_sender or self.participants[0].id


class Requester(Sparse, frozen=True):
    actor_id: str | None = None
    actor_type: Literal["user", "service", "system"] | None = None


class Execution(Sparse, frozen=True):
    idempotency_key: str | None = None
    tags: list[str] | None = None
    requester: Requester | None = None
