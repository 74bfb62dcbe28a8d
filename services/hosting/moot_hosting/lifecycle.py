"""A run's statuses and what moves it between them. Pure: the caller supplies the time and stores the result."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from moot_shared.contracts.bootstrap import Undecided
from moot_shared.contracts.launch import Plan
from moot_shared.contracts.run import UNDECIDED, Event, Outcome, Run, RunError, Status, Vote
from moot_shared.errors import Code, MootError

UNNUMBERED = 0  # the store numbers an event as it appends it

_BALLOTS = ("Vote", "Approve", "Reject", "Abstain", "Accept")  # of Decision, Quorum and Proposal mode

_EVENT_OF_MOVE: dict[tuple[Status, Status], str] = {
    ("queued", "starting"): "run.starting",
    ("starting", "running"): "run.running",
    ("running", "suspended"): "run.suspended",
    ("suspended", "running"): "run.resumed",
}


class Step(NamedTuple):
    run: Run
    event: Event


def advance(run: Run, status: Status, now: datetime) -> Step:
    if (kind := _EVENT_OF_MOVE.get((run.status, status))) is None:
        raise ValueError(f"a {run.status} run cannot become {status}")
    return Step(replace(run, status=status, started_at=run.started_at or now), Event(UNNUMBERED, kind, now))


def finish(run: Run, ending: Outcome | MootError, now: datetime) -> Step:
    if run.ended:
        raise ValueError(f"a {run.status} run cannot end again")
    run = replace(run, ended_at=now, duration_ms=round((now - run.created_at).total_seconds() * 1000))
    if isinstance(ending, Outcome):
        run = replace(run, status="completed", outcome=ending)
        return Step(run, Event(UNNUMBERED, "run.complete", now, run=run))
    status = "cancelled" if ending.code is Code.RUN_CANCELLED else "failed"
    run = replace(run, status=status, error=RunError(ending.code, ending.message))
    return Step(run, Event(UNNUMBERED, "run.error", now, run=run))


def cancelled(reason: str) -> MootError:
    return MootError(Code.RUN_CANCELLED, reason)


def host_died(run: Run) -> str:
    return f"hosting died, or lost its store, while the run was {run.status}; start it again"


def committed(run: Run, transcript: list[Event]) -> Outcome | None:
    """What the session decided, where the transcript holds a Commitment."""
    for event in transcript:
        if event.message_type == "Commitment" and event.data is not None:
            return Outcome(
                event.data["action"], event.data["outcome_positive"], event.data["reason"], _votes(run, transcript)
            )
    return None


def unheard(run: Run, plan: Plan) -> list[str]:
    """Kit agents that may still hold a veto.

    The kit commits only when all have spoken, but a `command` may commit over the head of an agent that is still
    thinking. Such a commitment stands only once every kit agent has finished without complaint.
    """
    on_kit = [agent for agent in run.agents if not plan.agents[agent.agent_ref].command]
    return [] if on_kit == run.agents else [agent.participant_id for agent in on_kit if agent.exit_code != 0]


def decision(run: Run, plan: Plan, transcript: list[Event]) -> Outcome | None:
    """The commitment, where there is one and it stands."""
    return None if unheard(run, plan) else committed(run, transcript)


def has_had_say(run: Run, transcript: list[Event], participant_id: str) -> bool:
    said = {event.message_type for event in transcript if event.participant_id == participant_id}
    return "Vote" in said if run.mode_name == "macp.mode.decision.v1" else bool(said)


def undecided(run: Run, transcript: list[Event], note: Undecided) -> Outcome:
    return Outcome(UNDECIDED, None, note.reason, _votes(run, transcript), note.denials)


def _votes(run: Run, transcript: Iterable[Event]) -> list[Vote]:
    """Each one's last word, in the scenario's order, so that the record does not depend on who was quickest."""
    last = {
        event.participant_id: (str(event.data.get("vote") or event.message_type).upper(), event.data.get("reason", ""))
        for event in transcript
        if event.message_type in _BALLOTS and event.data is not None
    }
    return [Vote(name, *last[name]) for agent in run.agents if (name := agent.participant_id) in last]
