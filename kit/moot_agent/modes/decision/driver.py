"""An agent's part in a Decision session."""

from collections.abc import Callable

import msgspec
from macp_sdk import errors

from moot_agent.assessment import Assessment, read_assessment
from moot_agent.context import Context
from moot_agent.errors import AgentError, Refused
from moot_agent.judge import Judge
from moot_agent.kickoffs import play_kickoffs
from moot_agent.modes.decision.deliberation import Deliberation
from moot_agent.modes.decision.opening import opening
from moot_agent.modes.decision.rules import Rules
from moot_agent.session import Session
from moot_shared.contracts.bootstrap import Undecided

_VOTES = {"APPROVE": "APPROVE", "REJECT": "REJECT", "BLOCK": "REJECT", "REVIEW": "ABSTAIN"}


def play(session: Session, judge: Judge | None) -> None:
    _Part(session).play(judge)


class _Part:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._me = session.bootstrap.participant_id
        settings = session.bootstrap.moot
        self._state = Deliberation(settings.peers, settings.initiator_id, msgspec.convert(settings.policy.rules, Rules))

    def play(self, judge: Judge | None) -> None:
        state = self._state
        kickoffs, others = play_kickoffs(self._session, opening(self._session.bootstrap))
        for accepted in kickoffs:
            state.record(accepted, kickoff=True)
        for accepted in others:
            state.record(accepted)
        self._await(lambda: bool(state.proposals))

        if judge:
            assessment = read_assessment(judge(self._context()))
            self._evaluate(assessment)
            self._await(lambda: state.voting_is_open)
            self._vote(_VOTES[assessment.recommendation], assessment.reason)
        elif self._me in state.followers:
            self._await(lambda: state.judges_have_voted)
            self._vote(*state.following_vote())

        if self._me == state.committer:
            self._await(lambda: state.all_have_voted)
            if not state.committed and (undecided := self._commit()):
                self._session.channel.post(undecided)
                return
        self._await(lambda: False)

    def _await(self, condition: Callable[[], bool]) -> None:
        """Follows the session until the condition holds or the Commitment has come."""
        while not (condition() or self._state.committed):
            self._state.record(self._session.receive())

    def _context(self) -> Context:
        bootstrap = self._session.bootstrap
        return Context(
            inputs=bootstrap.metadata.session_context,
            proposals=list(self._state.proposals),
            config=bootstrap.moot.config,
            participant_id=self._me,
            role=bootstrap.metadata.role,
            scenario_ref=bootstrap.metadata.scenario_ref,
            run_id=bootstrap.metadata.run_id,
            session_id=bootstrap.session_id,
        )

    def _evaluate(self, assessment: Assessment) -> None:
        """The objection goes first, because peers take the evaluation to mean that none is coming."""
        about = {"proposal_id": self._state.proposals[0].proposal_id, "reason": assessment.reason}
        if assessment.recommendation == "BLOCK":
            try:
                self._session.send("Objection", {**about, "severity": "critical"})
            except Refused as refusal:
                raise AgentError(
                    f"a veto would be lost: {refusal}. Objections end with the first vote, so an agent that speaks "
                    "MACP itself must not vote before the others have evaluated"
                ) from refusal
        verdict = {"recommendation": assessment.recommendation, "confidence": float(assessment.confidence)}
        try:
            self._session.send("Evaluation", about | verdict)
        except Refused as refusal:  # an early vote has ended evaluations, and this agent's vote will say the same
            if refusal.code not in (errors.INVALID_ENVELOPE, errors.SESSION_NOT_OPEN):
                raise

    def _vote(self, vote: str, reason: str) -> None:
        if self._me in self._state.votes:
            raise AgentError("a kickoff has already cast this agent's vote; take the Vote out of kickoffTemplate")
        try:
            proposal_id = self._state.proposals[0].proposal_id
            self._session.send("Vote", {"proposal_id": proposal_id, "vote": vote, "reason": reason})
        except Refused as refusal:  # the session was ended by another's hand, which hosting sees and reports
            if refusal.code != errors.SESSION_NOT_OPEN:
                raise

    def _commit(self) -> Undecided | None:
        state, actions = self._state, self._session.bootstrap.moot.actions
        denials: dict[str, str] = {}
        for positive in state.outcomes_to_propose():
            try:
                action = actions.positive if positive else actions.negative
                self._session.commit(action, positive, state.reason(positive))
                return None
            except Refused as refusal:
                if refusal.code == errors.SESSION_NOT_OPEN:
                    return None
                if refusal.code == errors.FORBIDDEN:
                    denials[refusal.code] = "it gives no participant the authority to commit"
                elif refusal.code == errors.POLICY_DENIED:
                    denials = (refusal.denials or {refusal.code: str(refusal)}) | denials
                else:
                    raise
        if denials:
            why = "; ".join(denials[code] for code in sorted(denials))
            reason = f"The policy allows no commitment, with {state.tally}: {why}."
        else:
            reason = f"No majority, with {state.tally}, and the policy does not settle it."
        return Undecided(reason, sorted(denials), self._session.last_message_id)
