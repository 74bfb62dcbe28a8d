"""The multi-round extension mode: participants revise their values until all are equal."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import msgspec
from macp.modes.multi_round.v1.multi_round_pb2 import ContributePayload
from macp.v1.envelope_pb2 import Envelope

from moot_embedded.runtime.modes.contract import Mode, Terms, describe, find_move, read_commitment
from moot_embedded.runtime.refusals import Refusal, decode, require
from moot_embedded.runtime.rules import Rules


class Rounds(msgspec.Struct, frozen=True):
    values: Mapping[str, str] = {}  # Each participant's latest.
    changes: int = 0
    converged: bool = False


class _JsonContribution(msgspec.Struct, frozen=True):
    value: str


_JSON = msgspec.json.Decoder(_JsonContribution | tuple[str])


def step(state: Rounds, terms: Terms[Rules], envelope: Envelope) -> Rounds:
    if envelope.message_type != "Commitment":
        terms.require_participant(envelope.sender)
        return find_move(_MOVES, envelope)(state, terms, envelope)
    # The real runtime does not consult the policy here, not even for the authority to commit.
    read_commitment(replace(terms, rules=Rules()), envelope)
    require(state.converged, "a Commitment needs every participant to have contributed the same value")
    return state


def _contribute(state: Rounds, terms: Terms[Rules], envelope: Envelope) -> Rounds:
    require(not state.converged, "the values have converged, so only a Commitment may follow")
    values = {**state.values, envelope.sender: _read_value(envelope.payload)}
    converged = len(values) == len(terms.participants) and len(set(values.values())) == 1
    return Rounds(values, state.changes + (values != state.values), converged)


def _read_value(payload: bytes) -> str:
    """Protobuf or JSON. Bytes that read as both are protobuf only if that is exactly how it would write them."""
    require(payload, "the value must not be empty")
    with suppress(Refusal):
        value: str = decode(ContributePayload, payload).value
        if ContributePayload(value=value).SerializeToString() == payload:
            return value
    with suppress(ValueError, msgspec.DecodeError, RecursionError):
        parsed = _JSON.decode(payload.decode())
        return str(parsed[0] if isinstance(parsed, tuple) else parsed.value)
    return str(decode(ContributePayload, payload).value)


def resolution(state: Rounds, commitment: Envelope) -> bytes:
    final = dict(sorted(state.values.items()))
    return msgspec.json.encode({"converged_value": next(iter(final.values())), "round": state.changes, "final": final})


_MOVES = {"Contribute": _contribute}

MULTI_ROUND = Mode(
    descriptor=describe(
        "ext.multi_round.v1",
        _MOVES,
        title="Multi-Round Mode",
        description="Participants contribute values until all are equal; one Commitment ends the session.",
        determinism_class="semantic-deterministic",
        participant_model="peer",
    ),
    rules=Rules,
    initial=Rounds(),
    step=step,
    resolution=resolution,
)
