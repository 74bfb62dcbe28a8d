"""Task mode: the initiator requests one task, and one assignee takes it and reports how it ended."""

import math
from typing import Any

from macp.modes.task.v1 import task_pb2 as pb
from macp.v1.envelope_pb2 import Envelope
from msgspec import Struct
from msgspec.structs import replace

from moot_embedded.runtime.modes.contract import Mode, Terms, describe, find_move, read_commitment, require_own_name
from moot_embedded.runtime.refusals import Code, Denial, decode, policy_denied, require
from moot_embedded.runtime.rules import Rules


class Assignment(Struct, frozen=True):
    allow_reassignment_on_reject: bool = False


class Completion(Struct, frozen=True):
    require_output: bool = False


class TaskRules(Rules, frozen=True):
    assignment: Assignment = Assignment()
    completion: Completion = Completion()


class Delegation(Struct, frozen=True):
    task_id: str = ""
    requested: str = ""  # Blank if anyone but the initiator may take the task.
    assignee: str | None = None
    declined: frozenset[str] = frozenset()  # Rejected the task without having taken it.
    gave_back: frozenset[str] = frozenset()
    reported: bool = False
    has_output: bool = False
    spoiled: bool = False


def check_start(terms: Terms[TaskRules], envelope: Envelope) -> None:
    require(set(terms.participants) - {terms.initiator}, "Task mode needs a participant other than the initiator")


def step(state: Delegation, terms: Terms[TaskRules], envelope: Envelope) -> Delegation:
    terms.authorize(envelope, opening="TaskRequest")
    require(not state.spoiled, "a TaskUpdate whose progress was not finite has made this session unusable")
    if envelope.message_type != "Commitment":
        return find_move(_MOVES, envelope)(state, terms, envelope)
    positive = read_commitment(terms, envelope).outcome_positive
    require(
        state.reported or (state.requested in state.declined and not positive),
        "a Commitment needs a TaskComplete or TaskFail; a negative one may follow the named assignee's TaskReject",
    )
    if positive and terms.rules.completion.require_output and not state.has_output:
        raise policy_denied([Denial("output_required", "the policy requires a TaskComplete with output")])
    return state


def _request(state: Delegation, terms: Terms[TaskRules], envelope: Envelope) -> Delegation:
    request = decode(pb.TaskRequestPayload, envelope.payload)
    require(not state.task_id, "the session already has its one task")
    require(request.task_id, "task_id must not be empty")
    require(request.requested_assignee in ("", *terms.participants), "requested_assignee is not a listed participant")
    return replace(state, task_id=request.task_id, requested=request.requested_assignee)


def _read(state: Delegation, payload_type: Any, envelope: Envelope) -> Any:
    payload = decode(payload_type, envelope.payload)
    require(state.task_id and payload.task_id == state.task_id, "task_id names no TaskRequest of this session")
    return payload


def _require_reassignment(terms: Terms[TaskRules]) -> None:
    if not terms.rules.assignment.allow_reassignment_on_reject:
        raise policy_denied([Denial("reassignment_not_allowed", "the policy lets nobody give back an accepted task")])


def _require_candidate(state: Delegation, terms: Terms[TaskRules], sender: str) -> None:
    asked = sender == state.requested if state.requested else sender != terms.initiator
    require(asked, "the task was not offered to the sender", Code.FORBIDDEN)


def _require_first_answer(state: Delegation, sender: str) -> None:
    require(sender not in state.declined | state.gave_back, "the sender has already rejected the task")


def _require_working(state: Delegation, sender: str) -> None:
    require(sender == state.assignee, "the sender has not accepted the task", Code.FORBIDDEN)
    require(not state.reported, "the task has already completed or failed", Code.FORBIDDEN)


def _accept(state: Delegation, terms: Terms[TaskRules], envelope: Envelope) -> Delegation:
    answer = _read(state, pb.TaskAcceptPayload, envelope)
    require(state.assignee is None, "the task has already been accepted")
    _require_first_answer(state, envelope.sender)
    require_own_name(answer, "assignee", envelope)
    _require_candidate(state, terms, envelope.sender)
    return replace(state, assignee=envelope.sender)


def _reject(state: Delegation, terms: Terms[TaskRules], envelope: Envelope) -> Delegation:
    answer, sender = _read(state, pb.TaskRejectPayload, envelope), envelope.sender
    if state.assignee is not None:
        require(state.assignee == sender, "another participant has accepted the task")
        _require_reassignment(terms)
        require_own_name(answer, "assignee", envelope)
        return replace(state, assignee=None, gave_back=state.gave_back | {sender})
    require_own_name(answer, "assignee", envelope)
    _require_candidate(state, terms, sender)
    _require_first_answer(state, sender)
    return replace(state, declined=state.declined | {sender})


def _update(state: Delegation, terms: Terms[TaskRules], envelope: Envelope) -> Delegation:
    update = _read(state, pb.TaskUpdatePayload, envelope)
    _require_working(state, envelope.sender)
    # The real runtime accepts NaN and infinity, saves them as JSON null, and can never read that state back.
    return replace(state, spoiled=not math.isfinite(update.progress))


def _report(state: Delegation, terms: Terms[TaskRules], envelope: Envelope) -> Delegation:
    completed = envelope.message_type == "TaskComplete"
    report = _read(state, pb.TaskCompletePayload if completed else pb.TaskFailPayload, envelope)
    _require_working(state, envelope.sender)
    require_own_name(report, "assignee", envelope)
    return replace(state, reported=True, has_output=completed and bool(report.output))


_MOVES = {
    "TaskRequest": _request,
    "TaskAccept": _accept,
    "TaskReject": _reject,
    "TaskUpdate": _update,
    "TaskComplete": _report,
    "TaskFail": _report,
}

TASK = Mode(
    descriptor=describe(
        "macp.mode.task.v1",
        _MOVES,
        title="Task Mode",
        description="One task is requested, taken, and completed or failed; one Commitment ends the session.",
        determinism_class="structural-only",
        participant_model="orchestrated",
    ),
    rules=TaskRules,
    initial=Delegation(),
    step=step,
    check_start=check_start,
)
