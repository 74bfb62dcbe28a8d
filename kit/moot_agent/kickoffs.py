"""The opening of a session: the scenario's kickoffs go out in order, each from its own sender."""

from collections.abc import Sequence

from moot_agent.session import AMBIENT, Accepted, Session
from moot_shared.contracts.launch import Kickoff


def play_kickoffs(session: Session, kickoffs: Sequence[Kickoff]) -> tuple[list[Accepted], list[Accepted]]:
    """Sends this agent's kickoffs and awaits the others'. Returns them as accepted, and whatever else came between."""
    settings = session.bootstrap.moot
    on_kit = {peer.participant_id for peer in settings.peers if peer.on_kit}
    # An agent on the plain SDK sends one kickoff at most: the initiator's first.
    first = next((kickoff for kickoff in kickoffs if kickoff.sender == settings.initiator_id), None)
    played: list[Accepted] = []
    others: list[Accepted] = []
    for kickoff in kickoffs:
        if kickoff.sender == session.bootstrap.participant_id:
            _send(session, kickoff)
        if kickoff.message_type in AMBIENT or not (kickoff.sender in on_kit or kickoff is first):
            continue
        while not (accepted := next((seen for seen in others if _is(seen, kickoff)), None)):
            others.append(session.receive())
        others.remove(accepted)
        played.append(accepted)
    return played, others


def _send(session: Session, kickoff: Kickoff) -> None:
    if kickoff.message_type == "Signal" and not kickoff.payload.keys() & {"signal_type", "signalType"}:
        session.send("Signal", {"signal_type": "kickoff", "data": kickoff.payload})  # it may carry anything
    else:
        session.send(kickoff.message_type, kickoff.payload, kickoff.payload_type)


def _is(accepted: Accepted, kickoff: Kickoff) -> bool:
    return (accepted.sender, accepted.message_type) == (kickoff.sender, kickoff.message_type)
