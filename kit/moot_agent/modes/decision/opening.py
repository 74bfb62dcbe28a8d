"""The kickoffs of a Decision session, made fit to send. Pure."""

from msgspec.structs import replace

from moot_agent.errors import AgentError
from moot_agent.session import AMBIENT
from moot_shared.contracts.bootstrap import Bootstrap
from moot_shared.contracts.launch import Kickoff
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import slip_for
from moot_shared.placeholders import as_text

_MESSAGE_TYPES = sorted({"Proposal", "Evaluation", "Objection", "Vote", "Commitment", *AMBIENT})


def opening(bootstrap: Bootstrap) -> list[Kickoff]:
    """With no proposal among the kickoffs, the initiator makes one."""
    kickoffs = [_fitted(kickoff, bootstrap.session_id) for kickoff in bootstrap.moot.kickoffs]
    if any(kickoff.message_type == "Proposal" for kickoff in kickoffs):
        return kickoffs
    proposal = {
        "proposal_id": "proposal",
        "option": bootstrap.moot.actions.positive,
        "rationale": f"Decide {bootstrap.metadata.scenario_ref} on its inputs.",
    }
    return [Kickoff("Proposal", proposal, sender=bootstrap.moot.initiator_id), *kickoffs]


def _fitted(kickoff: Kickoff, session_id: str) -> Kickoff:
    if kickoff.message_type == "Proposal":
        return Kickoff("Proposal", _proposal(kickoff.payload, session_id), sender=kickoff.sender)
    if kickoff.message_type in _MESSAGE_TYPES:
        return kickoff
    if meant := slip_for(kickoff.message_type, _MESSAGE_TYPES):
        raise AgentError(f"a kickoff has the messageType '{kickoff.message_type}'; did you mean '{meant}'?")
    # The playground runs such a pack, since it never sends the message. The runtime would take it only as a Signal.
    signal = {"signal_type": kickoff.message_type, "data": kickoff.payload}
    return replace(kickoff, message_type="Signal", payload=signal, payload_type=None)


def _proposal(payload: JsonObject, session_id: str) -> JsonObject:
    """Reads a payload as the MACP SDKs do, with their defaults. What they would drop becomes supporting data."""
    rest = dict(payload)

    def take(*keys: str) -> str:
        key = next((key for key in keys if rest.get(key) not in (None, "")), None)
        return "" if key is None else as_text(rest.pop(key))

    proposal = {
        "proposal_id": take("proposalId", "proposal_id") or f"{session_id}-kickoff",
        "option": take("option", "title") or "decide",
        "rationale": take("rationale", "text"),
    }
    if len(rest) == 1 and isinstance(given := rest.get("supporting_data", rest.get("supportingData")), str):
        return proposal | {"supporting_data": {"base64": given}}
    return proposal | ({"supporting_data": rest} if rest else {})
