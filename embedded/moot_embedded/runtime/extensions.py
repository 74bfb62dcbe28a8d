"""The mode registry: the built-in modes, and those that clients describe and the runtime only relays."""

from dataclasses import replace
from typing import Any

import msgspec
from macp.v1.core_pb2 import CommitmentPayload, ModeDescriptor
from macp.v1.envelope_pb2 import Envelope

from moot_embedded.runtime.feeds import Topic
from moot_embedded.runtime.modes import MODES
from moot_embedded.runtime.modes.contract import Mode, Terms, read_commitment
from moot_embedded.runtime.refusals import Code, Refusal, require
from moot_embedded.runtime.rules import Rules

STANDARD_PREFIX = "macp.mode."


def is_standard(name: str) -> bool:
    return name.startswith(STANDARD_PREFIX)


class ModeRegistry:
    def __init__(self) -> None:
        self._modes = dict(MODES)
        self.changes: Topic[None] = Topic()

    def get(self, name: str) -> Mode[Any, Any]:
        if name not in self._modes:
            raise Refusal(Code.MODE_NOT_SUPPORTED, "the mode is not registered; Initialize lists those that are")
        return self._modes[name]

    def names(self) -> list[str]:
        return sorted(self._modes)

    def standard(self) -> list[ModeDescriptor]:
        return [mode.descriptor for name, mode in self._modes.items() if is_standard(name)]

    def extensions(self) -> list[ModeDescriptor]:
        return [self._modes[name].descriptor for name in self.names() if not is_standard(name)]

    def register(self, descriptor: ModeDescriptor) -> None:
        """Raises ValueError with the text for the reply."""
        name = descriptor.mode
        if not (name.strip() and descriptor.mode_version.strip()):
            raise ValueError("mode and mode_version must not be blank")
        if is_standard(name):
            raise ValueError(f"the {STANDARD_PREFIX}* namespace is reserved; choose another name")
        if set(descriptor.terminal_message_types) != {"Commitment"} or "Commitment" not in descriptor.message_types:
            raise ValueError("Commitment must be one of message_types, and the only one of terminal_message_types")
        if name in self._modes:
            raise ValueError(f"mode '{name}' is already registered")
        self._modes[name] = _relay(descriptor)
        self.changes.publish(None)

    def unregister(self, name: str) -> None:
        if name in MODES:
            raise ValueError(f"cannot unregister built-in mode '{name}'")
        if not self._modes.pop(name, None):
            raise ValueError(f"mode '{name}' not found")
        self.changes.publish(None)


def _relay(descriptor: ModeDescriptor) -> Mode[None, Rules]:
    def step(state: None, terms: Terms[Rules], envelope: Envelope) -> None:
        if envelope.message_type == "Commitment":
            # Whatever authority the policy names, only the initiator commits.
            read_commitment(replace(terms, rules=Rules()), envelope)
            return
        if terms.participants:
            terms.require_participant(envelope.sender)
        require(envelope.message_type in descriptor.message_types, "the mode does not declare this message_type")

    return Mode(descriptor, Rules, None, step, strict_start=False, resolution=_resolution)


def _resolution(state: None, envelope: Envelope) -> bytes:
    commitment = CommitmentPayload.FromString(envelope.payload)
    return msgspec.json.encode({"action": commitment.action, "commitment_id": commitment.commitment_id})
