"""Handoff mode: the initiator offers a matter to its target, then to each other judge in turn, until one takes it."""

from moot_agent.answers import Response
from moot_agent.modes.cast import Cast
from moot_agent.modes.part import Verdict
from moot_agent.modes.procedure import NO_JUDGEMENT, Conclusion, Procedure, Say
from moot_agent.modes.wording import quoted, said
from moot_agent.session import Accepted
from moot_agent.tables import Handoff, Remark
from moot_shared.contracts.wire import JsonObject

_REMINDER = "text/x-reminder"


class Escalation(Procedure[Response]):
    OPENS_WITH = "HandoffOffer"

    def __init__(self, cast: Cast) -> None:
        super().__init__(cast)
        self._offers: list[JsonObject] = []
        self._context: dict[str, list[JsonObject]] = {}  # by the offer's id
        self._refusals: list[Remark] = []
        self._taken: Remark | None = None

    def opening(self, subject: str, inputs: JsonObject) -> JsonObject:
        others = [name for name in [*self.cast.judges, *self.cast.everyone] if name != self.cast.initiator]
        return {"handoff_id": "handoff-1", "target_participant": next(iter(others), ""), "scope": subject}

    def record(self, accepted: Accepted, *, kickoff: bool = False) -> None:
        payload = accepted.payload
        match accepted.message_type:
            case "HandoffOffer":
                self._offers.append(payload)
                self._context[payload["handoff_id"]] = []
            case "HandoffContext" if payload.get("content_type") != _REMINDER:
                self._context[payload["handoff_id"]].append(payload)
            case "HandoffAccept":
                self._taken = Remark(accepted.sender, payload.get("reason", ""))
            case "HandoffDecline":
                self._refusals.append(Remark(accepted.sender, payload.get("reason", "")))

    def question(self, me: str) -> Handoff | None:
        offer = self._pending
        if not offer or offer["target_participant"] != me or self._unforwarded:
            return None
        context = [each.get("context", "") for each in self._context[offer["handoff_id"]]]
        return Handoff(offer.get("scope", ""), offer.get("reason", ""), context, list(self._refusals))

    def answer(self, me: str, answer: Response) -> list[Say]:
        about = {"handoff_id": self._offers[-1]["handoff_id"], "reason": answer.reason}
        if answer.choice == "ACCEPT":
            return [Say("HandoffAccept", {**about, "accepted_by": me})]
        return [Say("HandoffDecline", {**about, "declined_by": me})]

    def duty(self, me: str) -> Say | None:
        if me not in self.cast.judges and self.question(me):
            return self.answer(me, Response("DECLINE", NO_JUDGEMENT))[0]
        if me != self.cast.initiator or not self._offers or self._taken:
            return None
        if offer := self._pending:
            missing = self._unforwarded
            return Say("HandoffContext", {**missing[0], "handoff_id": offer["handoff_id"]}) if missing else None
        if target := self._next_target:
            handoff_id = f"{self._offers[0]['handoff_id']}-{target}"
            return Say("HandoffOffer", {**self._offers[0], "handoff_id": handoff_id, "target_participant": target})
        return None

    def conclusion(self) -> Conclusion | None:
        if self._taken:
            return [Verdict(True, f"Taken over by {said(self._taken.by, self._taken.reason)}.{quoted(self._refusals)}")]
        if not self._offers or self._pending or self._next_target:
            return None
        return [Verdict(False, f"Nobody took over, so it stays with {self.cast.initiator}.{quoted(self._refusals)}")]

    @property
    def seconds_to_answer(self) -> float | None:
        milliseconds: int = self.cast.rule("acceptance", "implicit_accept_timeout_ms", 0)
        return milliseconds / 1000 or None

    def reminder(self, me: str) -> Say | None:
        """The runtime looks at its clock only when a message comes, or at its next sweep."""
        if me != self.cast.initiator or not (offer := self._pending):
            return None
        text = "The time to answer is up."
        return Say("HandoffContext", {"handoff_id": offer["handoff_id"], "content_type": _REMINDER, "context": text})

    @property
    def _pending(self) -> JsonObject | None:
        return self._offers[-1] if len(self._offers) > len(self._refusals) and not self._taken else None

    @property
    def _unforwarded(self) -> list[JsonObject]:
        """The first offer's context, as far as the latest has yet to get it."""
        first, latest = (self._context[self._offers[index]["handoff_id"]] for index in (0, -1))
        return first[len(latest) :] if self.cast.on_kit(self.cast.initiator) else []

    @property
    def _next_target(self) -> str | None:
        asked = {self.cast.initiator, *(offer["target_participant"] for offer in self._offers)}
        return next((name for name in self.cast.judges if name not in asked), None)
