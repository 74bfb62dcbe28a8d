"""The compiler's pure core: a variant, inputs and a session id give a launch."""

from itertools import islice
from typing import Any

import msgspec

from moot_shared.contracts.launch import (
    Binding,
    Display,
    Initiator,
    Kickoff,
    Launch,
    LaunchMode,
    RunDescriptor,
    ScenarioMeta,
    SessionDescriptor,
    SessionParticipant,
    SessionStart,
)
from moot_shared.contracts.scenario import Execution, KickoffTemplate, Requester
from moot_shared.contracts.snapshot import Scenario, ScenarioRef, Variant
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import Code, MootError, slip_for
from moot_shared.input_schema import InputSchema, SchemaFault
from moot_shared.placeholders import as_text, compile_template, find_placeholders, templated_parts

SOURCE = "moot"
_EXTRAS_CHECKED = 200

# In these, an input that is a number stands for its digits.
_TEXT_PARTS = {"contextId", "extensions", "idempotencyKey", "tags", "requester"}


class Blueprint:
    """One variant of a scenario, with all the work done that does not depend on inputs."""

    def __init__(
        self, ref: ScenarioRef, template_id: str | None, scenario: Scenario, variant: Variant, environment: str
    ) -> None:
        try:
            self._schema = InputSchema(scenario.input_schema)
        except SchemaFault as fault:
            raise MootError(Code.INVALID_PACK_DATA, f"the input schema of {ref} cannot be used: {fault}") from fault
        self.variant = variant
        spec = variant.launch
        self._parts = [
            (str(where[-1]), compile_template(value, text_only=where[-1] in _TEXT_PARTS))
            for where, value in templated_parts(spec, variant.execution)
        ]
        self._defaults = self._schema.normalize(variant.defaults)
        self._known_inputs = {*scenario.input_schema.get("properties", ()), *self._defaults} | {
            str(found.path[0])
            for _, value in templated_parts(spec, variant.execution)
            for found in find_placeholders(value)
            if found.path
        }
        self._initiator = spec.initiator
        self._intent = f"{ref.pack}/{ref.scenario}"
        self._participant_ids = [participant.id for participant in spec.participants]
        self._participants = [SessionParticipant(participant.id) for participant in spec.participants]
        self._bindings = [Binding(each.id, each.role, each.agent_ref, each.metadata) for each in spec.participants]
        self._display = Display(scenario.name, str(ref), template_id, scenario.expected_decision_kinds)
        self._leading_tags = ["example", ref.pack, ref.scenario]
        self._trailing_tags = scenario.tags or []
        self._provenance = {"source": SOURCE, "sourceRef": str(ref), "scenarioRef": str(ref)}
        if template_id:
            self._provenance["templateId"] = template_id
        self._environment = environment

    def accept(self, given: JsonObject) -> JsonObject:
        """The caller's inputs over the defaults, if the schema allows the result."""
        inputs = self._defaults | self._schema.normalize(given)
        if errors := self._schema.errors(inputs):
            raise MootError(Code.VALIDATION_ERROR, "Input validation failed", {"errors": errors})
        if not given.keys() <= self._known_inputs:
            self._refuse_slips(given)
        return inputs

    def _refuse_slips(self, given: JsonObject) -> None:
        """A schema may allow extra inputs, but a misspelt one would silently leave a default to decide the case."""
        absent = self._known_inputs - given.keys()
        for name in islice((name for name in given if name not in self._known_inputs), _EXTRAS_CHECKED):
            if meant := slip_for(name, absent):
                message = f"unknown input '{name[:100]}'; did you mean '{meant}'?"
                error = {"instancePath": "", "keyword": "additionalProperties", "params": {"additionalProperty": name}}
                raise MootError(Code.VALIDATION_ERROR, message, {"errors": [error | {"message": message}]})

    def launch(self, inputs: JsonObject, session_id: str, mode: LaunchMode) -> Launch:
        """`inputs` come from `accept`."""
        spec = self.variant.launch
        parts = {name: render(inputs) for name, render in self._parts}
        metadata = self._metadata(parts.get("metadataTemplate", {}))
        kickoffs = [self._kickoff(index, entry) for index, entry in enumerate(parts.get("kickoffTemplate", ()))]
        extensions = parts.get("extensions")
        start = SessionStart(
            intent=self._intent if metadata.get("intent") is None else as_text(metadata["intent"]),
            participants=self._participant_ids,
            ttl_ms=spec.ttl_ms,
            mode_version=spec.mode_version,
            configuration_version=spec.configuration_version,
            policy_version=spec.policy_version,
            max_suspend_ms=spec.max_suspend_ms,
            context_id=parts.get("contextId"),
            extensions=extensions and {name: value for name, value in extensions.items() if value is not None},
        )
        session = SessionDescriptor(
            session_id=session_id,
            mode_name=spec.mode_name,
            mode_version=spec.mode_version,
            configuration_version=spec.configuration_version,
            ttl_ms=spec.ttl_ms,
            participants=self._participants,
            metadata=metadata,
            policy_version=spec.policy_version,
        )
        scenario_meta = ScenarioMeta(
            initiator_participant_id=self._initiator,
            kickoffs=kickoffs,
            commitments=parts.get("commitments", []),
            policy_hints=parts.get("policyHints"),
            session_context=parts.get("contextTemplate"),
            agent_execution=spec.agent_execution,
            actions=spec.actions,
        )
        first = Kickoff(kickoffs[0].message_type, kickoffs[0].payload, kickoffs[0].payload_type) if kickoffs else None
        return Launch(
            session_id=session_id,
            mode=mode,
            initiator=Initiator(self._initiator, start, first),
            run_descriptor=RunDescriptor(mode, self.variant.runtime, session, self._execution(parts)),
            scenario_meta=scenario_meta,
            display=self._display,
            participant_bindings=self._bindings,
        )

    def _metadata(self, authored: JsonObject) -> JsonObject:
        """A pack may add anything, but not misstate where the session came from."""
        metadata = {**self._provenance, "environment": self._environment, **authored, **self._provenance}
        if "templateId" not in self._provenance:
            metadata.pop("templateId", None)
        return metadata

    def _execution(self, parts: JsonObject) -> Execution:
        tags = dict.fromkeys([*self._leading_tags, *parts.get("tags", ()), *self._trailing_tags])
        tags.pop(None, None)
        requester = parts.get("requester", {})
        return Execution(
            idempotency_key=parts.get("idempotencyKey"),
            tags=list(tags),
            requester=Requester(requester.get("actorId") or SOURCE, requester.get("actorType") or "service"),
        )

    def _kickoff(self, index: int, rendered: JsonObject) -> Kickoff:
        try:
            entry = msgspec.convert(rendered, KickoffTemplate)
        except msgspec.ValidationError as error:
            raise _unfit(index, str(error)) from error
        payload = _payload(entry)
        if not isinstance(payload, dict):
            raise _unfit(index, "its payload must be an object, not text")
        proto = entry.payload_envelope and entry.payload_envelope.proto
        return Kickoff(
            message_type=entry.message_type or ("Proposal" if entry.kind == "proposal" else "Signal"),
            payload=payload,
            payload_type=proto.type_name if proto else None,
            sender=entry.sender or self._initiator,
        )


def _payload(entry: KickoffTemplate) -> Any:
    envelope = entry.payload_envelope
    if entry.payload is not None:
        return entry.payload
    if envelope is None:
        return {}
    if envelope.json is not None:
        return envelope.json
    if envelope.proto is not None:
        return envelope.proto.value
    return {key: text for key, text in (("text", envelope.text), ("base64", envelope.base64)) if text is not None}


def _unfit(index: int, cause: str) -> MootError:
    return MootError(Code.COMPILATION_ERROR, f"launch.kickoffTemplate[{index}] is not valid with these inputs: {cause}")
