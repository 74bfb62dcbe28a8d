"""The files that authors write."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from moot_shared.contracts.agent import Framework
from moot_shared.contracts.scenario import Execution, LaunchSpec, Name, RuntimeChoice
from moot_shared.contracts.wire import JsonObject, Wire

ApiVersion = Literal["scenarios.macp.dev/v1"]
Arguments = Annotated[list[str], Meta(min_length=1)]
DEFAULT_RUNTIME = RuntimeChoice("rust", "v1")


class PackMetadata(Wire, frozen=True):
    slug: Name
    name: Name
    description: str | None = None
    tags: list[str] | None = None


class PackFile(Wire, frozen=True):
    api_version: ApiVersion
    kind: Literal["ScenarioPack"]
    metadata: PackMetadata


class ScenarioMetadata(Wire, frozen=True):
    """The folders name the pack, the scenario and the version. Here they are for the reader."""

    name: Name
    pack: str | None = None
    scenario: str | None = None
    version: str | None = None
    summary: str | None = None
    tags: list[str] | None = None
    deprecated: bool = False


class Inputs(Wire, frozen=True):
    schema: JsonObject


class Outputs(Wire, frozen=True):
    expected_decision_kinds: list[str] | None = None
    expected_signals: list[str] | None = None


class ScenarioSpec(Wire, frozen=True):
    inputs: Inputs
    launch: LaunchSpec
    runtime: RuntimeChoice = DEFAULT_RUNTIME
    execution: Execution = Execution()
    outputs: Outputs = Outputs()


class ScenarioFile(Wire, frozen=True):
    api_version: ApiVersion
    kind: Literal["ScenarioVersion"]
    metadata: ScenarioMetadata
    spec: ScenarioSpec


class TemplateMetadata(Wire, frozen=True):
    slug: Name
    name: str | None = None
    description: str | None = None
    scenario_version: str | None = None


class Overrides(Wire, frozen=True):
    """Any part of the scenario's sections of the same names. They are checked once merged."""

    runtime: JsonObject = {}
    launch: JsonObject = {}
    execution: JsonObject = {}


class TemplateSpec(Wire, frozen=True):
    defaults: JsonObject = {}
    overrides: Overrides = msgspec.field(default_factory=Overrides)


class TemplateFile(Wire, frozen=True):
    api_version: ApiVersion
    kind: Literal["ScenarioTemplate"]
    metadata: TemplateMetadata
    spec: TemplateSpec = msgspec.field(default_factory=TemplateSpec)


class AgentMetadata(Wire, frozen=True):
    """The folder names the agent. Here `ref` is for the reader."""

    name: Name
    role: Name
    ref: str | None = None
    description: str | None = None
    tags: list[str] | None = None


class AgentSpec(Wire, frozen=True):
    """Takes exactly one of `entrypoint`, `assessor`, `command` and `coordinator: true`."""

    framework: Framework = "custom"
    entrypoint: Name | None = None
    assessor: Arguments | None = None
    command: Arguments | None = None
    coordinator: bool = False
    env: dict[str, str] = {}


class AgentFile(Wire, frozen=True):
    api_version: ApiVersion
    kind: Literal["Agent"]
    metadata: AgentMetadata
    spec: AgentSpec


class ManifestEntrypoint(Wire, frozen=True):
    type: Literal["python_file", "python_module", "node_file"]
    value: Name


class ManifestHost(Wire, frozen=True):
    """The last four have no effect."""

    python: Name | None = None
    node: Name | None = None
    env: dict[str, str] = {}
    args: list[str] = []
    cwd: str = "."
    requirements_file: str | None = None
    install: bool = False
    startup_timeout_ms: int | None = None
    health_timeout_ms: int | None = None


class ManifestMacp(Wire, frozen=True):
    role: Name = "participant"
    supported_message_types: list[str] | None = None
    capabilities: list[str] | None = None


class ManifestFile(Wire, frozen=True):
    """An agent as the playground describes one."""

    id: Name
    name: Name
    framework: Framework
    entrypoint: ManifestEntrypoint
    version: str | None = None
    description: str | None = None
    host: ManifestHost = msgspec.field(default_factory=ManifestHost)
    macp: ManifestMacp = msgspec.field(default_factory=ManifestMacp)
    framework_config: JsonObject | None = None


class PolicyFile(msgspec.Struct, frozen=True):
    """The runtime's policy descriptor."""

    policy_id: Name
    mode: Name
    schema_version: Annotated[int, Meta(ge=1, le=3)]
    rules: JsonObject
    description: str = ""
