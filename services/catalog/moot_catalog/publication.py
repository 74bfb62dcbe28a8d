"""A catalog's answers, encoded once and then served as bytes."""

import hashlib
from collections import defaultdict

from msgspec.json import encode
from msgspec.structs import asdict, replace

from moot_catalog.loader import Catalog
from moot_shared.contracts.agent import AgentSummary
from moot_shared.contracts.listings import AgentProfile, LaunchSchema, LaunchSummary, ScenarioSummary
from moot_shared.contracts.scenario import Participant
from moot_shared.contracts.snapshot import NO_TEMPLATE, ScenarioRef, Snapshot
from moot_shared.errors import Code, MootError, did_you_mean


class Publication:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.snapshot = encode(catalog.snapshot)
        self.digest = hashlib.sha256(self.snapshot).hexdigest()
        self.packs = encode(list(catalog.snapshot.packs.values()))
        self.problems = encode(catalog.problems)

        summaries = scenario_summaries(catalog.snapshot)
        self.scenarios = encode(summaries)
        by_pack: dict[str, list[ScenarioSummary]] = {slug: [] for slug in catalog.snapshot.packs}
        for summary in summaries:
            by_pack[summary.pack_slug].append(replace(summary, pack_slug=""))
        self._scenarios_by_pack = {slug: encode(listed) for slug, listed in by_pack.items()}

        profiles = agent_profiles(catalog)
        self.agents = encode(profiles)
        self._agents = {profile.agent_ref: encode(profile) for profile in profiles}
        # Filled on demand: together these are as large as the snapshot, and few are ever asked for.
        self._launch_schemas: dict[tuple[ScenarioRef, str | None], bytes] = {}

    def scenarios_of(self, pack: str) -> bytes:
        if pack not in self._scenarios_by_pack:
            raise MootError(Code.PACK_NOT_FOUND, f"pack not found: {pack}{did_you_mean(pack, self._scenarios_by_pack)}")
        return self._scenarios_by_pack[pack]

    def agent(self, ref: str) -> bytes:
        if ref not in self._agents:
            raise MootError(Code.AGENT_NOT_FOUND, f"agent not found: {ref}{did_you_mean(ref, self._agents)}")
        return self._agents[ref]

    def launch_schema(self, ref: ScenarioRef, template: str | None) -> bytes:
        if (ref, template) not in self._launch_schemas:
            self._launch_schemas[ref, template] = encode(launch_schema(self.catalog.snapshot, ref, template))
        return self._launch_schemas[ref, template]


def scenario_summaries(snapshot: Snapshot) -> list[ScenarioSummary]:
    summaries: dict[tuple[str, str], ScenarioSummary] = {}
    for key, scenario in snapshot.scenarios.items():
        pack, slug, version = ScenarioRef.parse(key)
        if (pack, slug) in summaries:
            summaries[pack, slug].versions.append(version)
            continue
        base = scenario.variants[NO_TEMPLATE]
        summaries[pack, slug] = ScenarioSummary(
            pack_slug=pack,
            scenario=slug,
            name=scenario.name,
            summary=scenario.summary,
            tags=scenario.tags,
            versions=[version],
            templates=sorted(scenario.variants.keys() - {NO_TEMPLATE}, key=lambda name: (name != "default", name)),
            runtime_kind=base.runtime.kind,
            agent_refs=[participant.agent_ref for participant in base.launch.participants],
            policy_version=base.launch.policy_version,
            policy_hints=base.launch.policy_hints,
        )
    return list(summaries.values())


def agent_profiles(catalog: Catalog) -> list[AgentProfile]:
    coverage: defaultdict[str, list[str]] = defaultdict(list)
    for key, scenario in catalog.snapshot.scenarios.items():
        for ref in {ref for variant in scenario.variants.values() for ref in variant.agents}:
            coverage[ref].append(key)
    return [
        AgentProfile(**asdict(AgentSummary.of(agent, agent.role)), scenarios=coverage[ref])
        for ref, agent in catalog.agents.items()
    ]


def launch_schema(snapshot: Snapshot, ref: ScenarioRef, template: str | None) -> LaunchSchema:
    scenario, variant = snapshot.find(ref, template)
    launch = variant.launch
    return LaunchSchema(
        scenario_ref=str(ref),
        template_id=template,
        form_schema=scenario.input_schema,
        defaults=variant.defaults,
        participants=[Participant(each.id, each.role, each.agent_ref) for each in launch.participants],
        agents=[
            AgentSummary.of(snapshot.agents[variant.agents[each.agent_ref]], each.role) for each in launch.participants
        ],
        runtime=variant.runtime,
        launch_summary=LaunchSummary(
            mode_name=launch.mode_name,
            mode_version=launch.mode_version,
            configuration_version=launch.configuration_version,
            ttl_ms=launch.ttl_ms,
            policy_version=launch.policy_version,
            policy_hints=launch.policy_hints,
            initiator_participant_id=launch.initiator_participant_id,
        ),
        expected_decision_kinds=scenario.expected_decision_kinds,
    )
