"""All packs, loaded and checked: what the catalog publishes and the compiler reads."""

from typing import Literal, NamedTuple

from moot_shared.contracts.agent import Agent, Bundle
from moot_shared.contracts.policy import Policy
from moot_shared.contracts.scenario import Execution, LaunchSpec, RuntimeChoice
from moot_shared.contracts.wire import JsonObject, Sparse, Wire
from moot_shared.errors import Code, ErrorBody, MootError, did_you_mean

NO_TEMPLATE = ""


class ScenarioRef(NamedTuple):
    pack: str
    scenario: str
    version: str

    @classmethod
    def parse(cls, text: str) -> "ScenarioRef":
        path, _, version = text.rpartition("@")
        pack, _, scenario = path.partition("/")
        if not (pack and scenario and version):
            raise MootError(Code.INVALID_SCENARIO_REF, f"scenarioRef must be pack/scenario@version, not '{text[:200]}'")
        return cls(pack, scenario, version)

    def __str__(self) -> str:
        return f"{self.pack}/{self.scenario}@{self.version}"


class Problem(Sparse, frozen=True):
    """One mistake in a pack. The path is relative to the packs root; lines and columns count from 1."""

    severity: Literal["error", "warning"]
    path: str
    message: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line, self.column) if part is not None)
        return f"{place}: {self.message}"


class Variant(Sparse, frozen=True):
    """A scenario with one template, or none, merged into it."""

    defaults: JsonObject  # the schema's, overlaid with the template's
    runtime: RuntimeChoice
    launch: LaunchSpec  # with policy hints derived where the pack gives none
    execution: Execution
    agents: dict[str, str]  # agentRef -> key in Snapshot.agents
    policy: str | None = None  # key in Snapshot.policies; None for a reserved policy
    stale: str | None = None  # where this is a last good copy, what is wrong with the files now


class Scenario(Sparse, frozen=True):
    """One version of a scenario."""

    name: str
    input_schema: JsonObject
    variants: dict[str, Variant]  # by template slug, and NO_TEMPLATE
    refusals: dict[str, ErrorBody] = {}  # templates that are broken and have no last good copy
    summary: str | None = None
    tags: list[str] | None = None
    expected_decision_kinds: list[str] | None = None


class Pack(Sparse, frozen=True):
    slug: str
    name: str
    description: str | None = None
    tags: list[str] | None = None


class Snapshot(Wire, frozen=True):
    packs: dict[str, Pack]
    scenarios: dict[str, Scenario]  # by pack/scenario@version
    refusals: dict[str, ErrorBody]  # scenarios that are broken and have no last good copy
    agents: dict[str, Agent]
    policies: dict[str, Policy]
    bundles: dict[str, Bundle]  # by digest

    def find(self, ref: ScenarioRef, template: str | None) -> tuple[Scenario, Variant]:
        scenario = self.scenarios.get(str(ref))
        if scenario is None:
            raise self._missing(ref)
        slug = template or NO_TEMPLATE
        if variant := scenario.variants.get(slug):
            return scenario, variant
        if refusal := scenario.refusals.get(slug):
            raise MootError.from_body(refusal)
        hint = did_you_mean(slug, scenario.variants)
        raise MootError(Code.TEMPLATE_NOT_FOUND, f"template not found: {slug} for {ref}{hint}")

    def _missing(self, ref: ScenarioRef) -> MootError:
        if refusal := self.refusals.get(str(ref)):
            return MootError.from_body(refusal)
        if ref.pack not in self.packs:
            return MootError(Code.PACK_NOT_FOUND, f"pack not found: {ref.pack}{did_you_mean(ref.pack, self.packs)}")
        in_pack = [ScenarioRef.parse(key) for key in self.scenarios if key.startswith(f"{ref.pack}/")]
        if versions := [other.version for other in in_pack if other.scenario == ref.scenario]:
            return MootError(Code.VERSION_NOT_FOUND, f"version not found: {ref}; there is {', '.join(versions)}")
        hint = did_you_mean(ref.scenario, {other.scenario for other in in_pack})
        return MootError(Code.SCENARIO_NOT_FOUND, f"scenario not found: {ref.pack}/{ref.scenario}{hint}")
