"""One snapshot, with the blueprints that have been asked for so far."""

import hashlib
import re

import msgspec

from moot_compiler.blueprint import Blueprint
from moot_shared.contracts.launch import CompileRequest, Launch, Plan
from moot_shared.contracts.snapshot import ScenarioRef, Snapshot
from moot_shared.errors import Code, MootError

# The catalog finds these mistakes at load. The playground's clients expect to hear of them as errors of compilation.
_CHECKED_AT_COMPILE = re.compile(r": spec\.launch\.(agentExecution|extensions)\b")


class Edition:
    def __init__(self, content: bytes, environment: str) -> None:
        self.snapshot = msgspec.json.decode(content, type=Snapshot)
        self.digest = hashlib.sha256(content).hexdigest()
        self._environment = environment
        self._blueprints: dict[tuple[str, str | None], Blueprint] = {}

    def compile(self, request: CompileRequest, session_id: str) -> Launch:
        blueprint = self._blueprint(request)
        return blueprint.launch(blueprint.accept(request.inputs), session_id, request.mode or "sandbox")

    def plan(self, request: CompileRequest, session_id: str, outage: str | None) -> Plan:
        """`outage` says why this snapshot may be out of date."""
        blueprint = self._blueprint(request)
        inputs, variant = blueprint.accept(request.inputs), blueprint.variant
        return Plan(
            launch=blueprint.launch(inputs, session_id, request.mode or "sandbox"),
            inputs=inputs,
            snapshot_digest=self.digest,
            agents={ref: self.snapshot.agents[key] for ref, key in variant.agents.items()},
            policy=None if variant.policy is None else self.snapshot.policies[variant.policy],
            stale=variant.stale or outage,
        )

    def _blueprint(self, request: CompileRequest) -> Blueprint:
        template_id = request.template_id or None
        key = request.scenario_ref, template_id
        if key not in self._blueprints:
            ref = ScenarioRef.parse(request.scenario_ref)
            try:
                scenario, variant = self.snapshot.find(ref, template_id)
            except MootError as refusal:
                if refusal.code is Code.INVALID_PACK_DATA and _CHECKED_AT_COMPILE.search(refusal.message):
                    raise MootError(Code.COMPILATION_ERROR, refusal.message, refusal.body.metadata) from refusal
                raise
            self._blueprints[key] = Blueprint(ref, template_id, scenario, variant, self._environment)
        return self._blueprints[key]
