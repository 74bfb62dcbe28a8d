"""Proposal mode: the parties reply to the latest offer, one at a time, until they agree or the talks end."""

import msgspec

from moot_agent.answers import Reply
from moot_agent.modes.cast import Cast
from moot_agent.modes.part import Verdict
from moot_agent.modes.procedure import DEFAULT_ROUNDS, Conclusion, Impasse, Procedure, Say
from moot_agent.modes.wording import listed, quoted, said
from moot_agent.session import Accepted
from moot_agent.tables import Negotiation, Offer, Remark
from moot_shared.contracts.wire import JsonObject


class Bargaining(Procedure[Reply]):
    OPENS_WITH = "Proposal"

    def __init__(self, cast: Cast) -> None:
        super().__init__(cast)
        self._criterion: str = cast.rule("acceptance", "criterion", "all_parties")
        self._counters_left: int = cast.rule("counter_proposal", "max_rounds") or DEFAULT_ROUNDS
        self._ids: set[str] = set()
        self._offers: list[Offer] = []  # those not withdrawn
        self._accepts: dict[str, str] = {}  # as in the runtime, each participant stands behind one offer
        self._refusals: dict[str, list[Remark]] = {}
        self._endings: dict[str, Remark] = {}  # terminal rejections, by the offer's id

    def opening(self, subject: str, inputs: JsonObject) -> JsonObject:
        return {"proposal_id": "offer-1", "title": subject, "details": inputs}

    def record(self, accepted: Accepted, *, kickoff: bool = False) -> None:
        sender, payload = accepted.sender, accepted.payload
        about = payload.get("proposal_id", "")
        match accepted.message_type:
            case "Proposal" | "CounterProposal":
                details = payload.get("details", {})
                terms = details if isinstance(details, dict) else {"text": details}
                self._offers.append(Offer(terms, sender, payload.get("title", ""), payload.get("summary", ""), about))
                self._ids.add(about)
                if accepted.message_type == "CounterProposal":
                    self._counters_left = max(0, self._counters_left - 1)
            case "Accept":
                self._accepts[sender] = about
            case "Reject":
                remark = Remark(sender, payload.get("reason", ""))
                self._refusals.setdefault(about, []).append(remark)
                if payload.get("terminal") or self.cast.rule("rejection", "terminal_on_any_reject"):
                    self._endings.setdefault(about, remark)
            case "Withdraw":
                self._offers = [offer for offer in self._offers if offer.proposal_id != about]
                self._endings.pop(about, None)

    def question(self, me: str) -> Negotiation | None:
        if not self._talking or self._turn() != me:
            return None
        return Negotiation(list(self._offers), list(self._refused), self._counters_left)

    def answer(self, me: str, answer: Reply) -> list[Say]:
        offer = self._offers[-1]
        about = {"proposal_id": offer.proposal_id, "reason": answer.reason}
        if answer.move == "ACCEPT":
            return [Say("Accept", about)]
        if answer.move != "COUNTER" or not self._counters_left:
            return [Say("Reject", {**about, "terminal": answer.move == "WALK_AWAY"})]
        number = len(self._ids) + 1
        while f"offer-{number}" in self._ids:
            number += 1
        counter = {"proposal_id": f"offer-{number}", "supersedes_proposal_id": offer.proposal_id, "title": offer.title}
        return [Say("CounterProposal", {**counter, "summary": answer.reason, "details": answer.terms})]

    def duty(self, me: str) -> Say | None:
        if not self._offers or self._endings:
            return None
        offer = self._offers[-1]
        if self._agreed and me in self._unsigned:
            reason = "it is its own offer" if me == offer.by else "follows the parties"
            return Say("Accept", {"proposal_id": offer.proposal_id, "reason": reason})
        if self._talking and self._turn() is None and me == self.committer:
            # The runtime takes a negative commitment only after a terminal rejection.
            reason = "no better offer came" if self._counters_left else "the counter-offers ran out"
            return Say("Reject", {"proposal_id": offer.proposal_id, "terminal": True, "reason": reason})
        return None

    def conclusion(self) -> Conclusion | None:
        if not self._offers:
            return Impasse("Every offer was withdrawn.") if self._ids else None
        offer = self._offers[-1]
        terms = f"the offer of {offer.by}, {msgspec.json.encode(offer.terms).decode() if offer.terms else offer.title}"
        if ending := next(iter(self._endings.values()), None):
            others = quoted(remark for remark in self._refused if remark is not ending)
            return [Verdict(False, f"No agreement on {terms}. Ended by {said(ending.by, ending.reason)}.{others}")]
        if self._agreed and not self._unsigned:
            return [Verdict(True, f"Agreed on {terms}, which {listed(self._deciders)} accepted.")]
        return None

    @property
    def _talking(self) -> bool:
        return bool(self._offers) and not self._endings and not self._agreed

    @property
    def _refused(self) -> list[Remark]:
        return self._refusals.get(self._offers[-1].proposal_id, [])

    def _has_accepted(self, name: str) -> bool:
        return self._accepts.get(name) == self._offers[-1].proposal_id

    @property
    def _deciders(self) -> list[str]:
        """The judges whose acceptance makes the latest offer a deal."""
        offer = self._offers[-1]
        others = [name for name in self.cast.judges if name != offer.by]
        if not others or (self.opened_by_default and len(self._ids) == 1):  # the maker's consent cannot be assumed
            others = self.cast.judges
        return [self.cast.initiator] if self._criterion == "initiator" and self.cast.initiator in others else others

    @property
    def _agreed(self) -> bool:
        return bool(self._deciders) and all(map(self._has_accepted, self._deciders))

    @property
    def _unsigned(self) -> list[str]:
        """Those whose Accept the runtime still needs, though they have no more to decide."""
        needed = [self.cast.initiator] if self._criterion == "initiator" else self.cast.everyone
        exempt = self._offers[-1].by if self._criterion == "counterparty" else None
        return [name for name in needed if name != exempt and not self._has_accepted(name)]

    def _turn(self) -> str | None:
        """Round the table from the offer's maker, who comes last, and only while it could still make a better one."""
        everyone = self.cast.everyone
        after = everyone.index(self._offers[-1].by) + 1
        asks_maker = self._counters_left or self._offers[-1].by in self._deciders
        order = everyone[after:] + everyone[: after if asks_maker else after - 1]
        refusers = {remark.by for remark in self._refused}
        waiting = (name for name in order if name not in refusers and not self._has_accepted(name))
        return next((name for name in waiting if name in self.cast.judges), None)
