"""Task mode: the task goes to its assignee or, if it names none, to each judge in turn until one takes it."""

from moot_agent.answers import Result
from moot_agent.modes.cast import Cast
from moot_agent.modes.part import Verdict
from moot_agent.modes.procedure import NO_JUDGEMENT, Conclusion, Impasse, Procedure, Say
from moot_agent.modes.wording import quoted, said
from moot_agent.session import Accepted
from moot_agent.tables import Remark, Task
from moot_shared.contracts.wire import JsonObject


class Delegation(Procedure[Result]):
    OPENS_WITH = "TaskRequest"

    def __init__(self, cast: Cast) -> None:
        super().__init__(cast)
        self._request: JsonObject = {}
        self._holder: str | None = None
        self._refusals: list[Remark] = []
        self._handed_back = False
        self._report: Accepted | None = None

    def opening(self, subject: str, inputs: JsonObject) -> JsonObject:
        return {"task_id": "task", "title": subject, "instructions": "Carry it out on its inputs.", "input": inputs}

    def record(self, accepted: Accepted, *, kickoff: bool = False) -> None:
        match accepted.message_type:
            case "TaskRequest":
                self._request = accepted.payload
            case "TaskAccept":
                self._holder = accepted.sender
            case "TaskReject":
                self._refusals.append(Remark(accepted.sender, accepted.payload.get("reason", "")))
                self._handed_back |= self._holder == accepted.sender
                self._holder = None
            case "TaskComplete" | "TaskFail":
                self._report = accepted

    def question(self, me: str) -> Task | None:
        if self._turn() != me:
            return None
        request = self._request
        deadline = int(request.get("deadline_unix_ms", 0)) or None
        title, instructions = request.get("title", ""), request.get("instructions", "")
        return Task(title, instructions, request.get("input"), deadline, list(self._refusals))

    def answer(self, me: str, answer: Result) -> list[Say]:
        about = {"task_id": self._request["task_id"], "assignee": me}
        if answer.status == "COMPLETE":
            blank = answer.output in ({}, []) or not str(answer.output).strip()
            done = Say("TaskComplete", {**about, "output": None if blank else answer.output, "summary": answer.reason})
            return [*self._taking(me), done]
        may_hand_back = self.cast.rule("assignment", "allow_reassignment_on_reject") and len(self._candidates) > 1
        if answer.status == "DECLINE" and (self._holder != me or may_hand_back):
            return [Say("TaskReject", {**about, "reason": answer.reason})]
        code = "FAILED" if answer.status == "FAIL" else "ABANDONED"
        return [*self._taking(me), Say("TaskFail", {**about, "error_code": code, "reason": answer.reason})]

    def update(self, me: str, share: float, message: str) -> list[Say]:
        """To report progress is to have taken the task."""
        update = {"task_id": self._request["task_id"], "status": "working", "progress": share, "message": message}
        return [*self._taking(me), Say("TaskUpdate", update)]

    def duty(self, me: str) -> Say | None:
        if self._turn() != me or me in self.cast.judges:
            return None
        return self.answer(me, Result("DECLINE", reason=NO_JUDGEMENT))[-1]

    def conclusion(self) -> Conclusion | None:
        if not self._request or self._turn():
            return None
        if not (report := self._report):
            reason = f"Nobody took the task.{quoted(self._refusals)}"
            # The runtime takes a negative commitment without a report only where a named assignee refused outright.
            declinable = self._request.get("requested_assignee") and not self._handed_back
            return [Verdict(False, reason)] if declinable else Impasse(reason)
        if report.message_type == "TaskFail":
            return [Verdict(False, f"Failed by {said(report.sender, report.payload.get('reason', ''))}.")]
        return [
            Verdict(True, f"Completed by {said(report.sender, report.payload.get('summary', ''))}."),
            Verdict(False, f"The policy requires an output, and {report.sender} gave none."),
        ]

    @property
    def _candidates(self) -> list[str]:
        """Those who may still take the task, or have it."""
        named = self._request.get("requested_assignee")
        eligible = [named] if named else [name for name in self.cast.judges if name != self.cast.initiator]
        return [name for name in eligible if all(remark.by != name for remark in self._refusals)]

    def _turn(self) -> str | None:
        if not self._request or self._report:
            return None
        return self._holder or next(iter(self._candidates), None)

    def _taking(self, me: str) -> list[Say]:
        return [] if self._holder == me else [Say("TaskAccept", {"task_id": self._request["task_id"], "assignee": me})]
