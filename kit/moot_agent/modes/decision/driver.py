"""An agent's part in a Decision session."""

import msgspec
from macp_sdk import errors

from moot_agent.assessment import Assessment, read_assessment
from moot_agent.errors import AgentError, Refused
from moot_agent.judge import Judge
from moot_agent.modes.cast import Cast
from moot_agent.modes.decision.deliberation import Deliberation
from moot_agent.modes.decision.opening import opening
from moot_agent.modes.decision.rules import Rules
from moot_agent.modes.decision.suspension import hold_seconds
from moot_agent.modes.part import Part, Verdict
from moot_agent.session import Session

_VOTES = {"APPROVE": "APPROVE", "REJECT": "REJECT", "BLOCK": "REJECT", "REVIEW": "ABSTAIN"}


def play(session: Session, judge: Judge | None) -> None:
    _Deliberator(session).play(judge)


class _Deliberator(Part):
    def __init__(self, session: Session) -> None:
        settings = session.bootstrap.moot
        self._state = Deliberation(settings.peers, settings.initiator_id, msgspec.convert(settings.policy.rules, Rules))
        self._committer = Cast(settings.peers, settings.initiator_id, settings.policy.rules).committer
        super().__init__(session, self._state)

    def play(self, judge: Judge | None) -> None:
        state = self._state
        self.open(opening(self.session.bootstrap))
        self.wait(lambda: bool(state.proposals))

        if judge:
            assessment = read_assessment(judge(self.context(proposals=state.proposals)))
            self._evaluate(assessment)
            self.wait(lambda: state.voting_is_open)
            self._vote(_VOTES[assessment.recommendation], assessment.reason)
        elif self.me in state.followers:
            self.wait(lambda: state.judges_have_voted)
            self._vote(*state.following_vote())

        if self.me == self._committer:
            self.wait(lambda: state.all_have_voted)
            if not (self.committed or self._conclude()):
                return
        self.wait()

    def _evaluate(self, assessment: Assessment) -> None:
        """The objection goes first, because peers take the evaluation to mean that none is coming."""
        about = {"proposal_id": self._state.proposals[0].proposal_id, "reason": assessment.reason}
        if assessment.recommendation == "BLOCK":
            try:
                self.session.send("Objection", {**about, "severity": "critical"})
            except Refused as refusal:
                raise AgentError(
                    f"a veto would be lost: {refusal}. Objections end with the first vote, so an agent that speaks "
                    "MACP itself must not vote before the others have evaluated"
                ) from refusal
        verdict = {"recommendation": assessment.recommendation, "confidence": float(assessment.confidence)}
        try:
            self.session.send("Evaluation", about | verdict)
        except Refused as refusal:  # an early vote has ended evaluations, and this agent's vote will say the same
            if refusal.code not in (errors.INVALID_ENVELOPE, errors.SESSION_NOT_OPEN):
                raise

    def _vote(self, vote: str, reason: str) -> None:
        if self.me in self._state.votes:
            raise AgentError("a kickoff has already cast this agent's vote; take the Vote out of kickoffTemplate")
        try:
            proposal_id = self._state.proposals[0].proposal_id
            self.session.send("Vote", {"proposal_id": proposal_id, "vote": vote, "reason": reason})
        except Refused as refusal:  # the session was ended by another's hand, which hosting sees and reports
            if refusal.code != errors.SESSION_NOT_OPEN:
                raise

    def _conclude(self) -> bool:
        """Whether the session has ended. If not, hosting has been told why."""
        state = self._state
        if (seconds := hold_seconds(self.session.bootstrap)) is not None:
            self.session.hold(seconds, "a demonstration of suspend and resume")
        denials = self.commit([Verdict(positive, state.reason(positive)) for positive in state.outcomes_to_propose()])
        if denials is None:
            return True
        if denials:
            reason = f"The policy allows no commitment, with {state.tally}: {'; '.join(denials.values())}."
        else:
            reason = f"No majority, with {state.tally}, and the policy does not settle it."
        self.give_up(reason, list(denials))
        return False
