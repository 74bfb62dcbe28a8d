"""The catalog's answers to people and their programs."""

from moot_shared.contracts.agent import AgentSummary
from moot_shared.contracts.scenario import Participant, RuntimeChoice
from moot_shared.contracts.wire import JsonObject, Sparse


class ScenarioSummary(Sparse, frozen=True, kw_only=True):
    """Describes the newest version. Versions are listed newest first, and templates with `default` first."""

    pack_slug: str = ""  # left out of the listing of one pack, as in the playground
    scenario: str
    name: str
    versions: list[str]
    templates: list[str]
    runtime_kind: str
    agent_refs: list[str]
    summary: str | None = None
    tags: list[str] | None = None
    policy_version: str | None = None
    policy_hints: JsonObject | None = None


class LaunchSummary(Sparse, frozen=True):
    mode_name: str
    mode_version: str
    configuration_version: str
    ttl_ms: int
    policy_version: str | None = None
    policy_hints: JsonObject | None = None
    initiator_participant_id: str | None = None


class LaunchSchema(Sparse, frozen=True):
    scenario_ref: str
    form_schema: JsonObject
    defaults: JsonObject
    participants: list[Participant]
    agents: list[AgentSummary]
    runtime: RuntimeChoice
    launch_summary: LaunchSummary
    template_id: str | None = None
    expected_decision_kinds: list[str] | None = None


class AgentProfile(AgentSummary, frozen=True, kw_only=True):
    scenarios: list[str]
