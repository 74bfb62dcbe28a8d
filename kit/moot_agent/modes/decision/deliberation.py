"""What has been said in a Decision session, and what follows from it. Nothing here depends on arrival order."""

from collections.abc import Sequence

from moot_agent.context import Proposal
from moot_agent.modes.decision.rules import Rules
from moot_agent.modes.wording import listed, said
from moot_agent.session import Accepted
from moot_shared.contracts.bootstrap import Peer


class Deliberation:
    def __init__(self, peers: Sequence[Peer], initiator_id: str, rules: Rules) -> None:
        self.proposals: list[Proposal] = []
        self.votes: dict[str, str] = {}
        self._peers = peers
        self._rules = rules
        self._evaluated: set[str] = set()
        self._objected: set[str] = set()
        self._blocks: dict[str, str] = {}
        self._reasons: dict[str, str] = {}
        # An initiator that is not on the kit usually waits for votes, so to wait for it would be a deadlock.
        self._judges = [p for p in peers if p.judges and (p.on_kit or p.participant_id != initiator_id)]

    def record(self, accepted: Accepted, *, kickoff: bool = False) -> None:
        sender, payload = accepted.sender, accepted.payload
        reason = payload.get("reason", "")
        match accepted.message_type:
            case "Proposal":
                self.proposals.append(Proposal(payload["proposal_id"], payload["option"], payload.get("rationale", "")))
            case "Objection":
                self._objected.add(sender)
                if payload.get("severity") == "critical":
                    self._blocks[sender] = reason
            case "Evaluation":
                if not kickoff:  # a scripted evaluation does not show that its sender has finished thinking
                    self._evaluated.add(sender)
                if payload.get("recommendation") == "BLOCK":
                    self._blocks.setdefault(sender, reason)
            case "Vote":
                self.votes[sender] = payload["vote"]
                self._reasons[sender] = reason

    @property
    def voting_is_open(self) -> bool:
        """The first vote ends all objections, so none is cast until no judge can have one left to make."""
        return bool(self.votes) or all(
            judge.participant_id in self._evaluated and (judge.on_kit or judge.participant_id in self._objected)
            for judge in self._judges
        )

    @property
    def judges_have_voted(self) -> bool:
        return all(judge.participant_id in self.votes for judge in self._judges)

    @property
    def all_have_voted(self) -> bool:
        return self.judges_have_voted and all(follower in self.votes for follower in self.followers)

    @property
    def followers(self) -> list[str]:
        """The coordinators that have to vote, since the judges alone cannot satisfy the policy."""
        voting = self._rules.voting
        lacks_quorum = not voting.quorum.is_met(len(self._judges), len(self._peers))
        if voting.algorithm == "unanimous" or (self._rules.commitment.require_vote_quorum and lacks_quorum):
            return [peer.participant_id for peer in self._peers if not peer.judges]
        return []

    def following_vote(self) -> tuple[str, str]:
        """A coordinator's vote and its reason. It makes up the numbers, and never tips a split vote."""
        approvers, rejecters = self._voted("APPROVE"), self._voted("REJECT")
        if rejecters and (not approvers or self._rules.voting.algorithm == "unanimous"):
            return "REJECT", f"follows {listed(rejecters)}"
        if approvers and not rejecters:
            return "APPROVE", f"follows {listed(approvers)}"
        return "ABSTAIN", "votes only to make up the quorum"

    def outcomes_to_propose(self) -> list[bool]:
        """The signs to offer the runtime, in order: it takes the first that the policy allows."""
        approvals, rejections = len(self._voted("APPROVE")), len(self._voted("REJECT"))
        if not self._blocks and approvals == rejections and self._policy_leaves_the_choice():
            return []
        if not approvals:  # older policy versions would accept an approval that nobody voted for
            return [False]
        return [False, True] if self._blocks or rejections > approvals else [True, False]

    def reason(self, positive: bool) -> str:
        rejecters = self._voted("REJECT")
        blockers = sorted(self._blocks)
        if positive:
            over = f", over the objection of {listed(blockers)}" if blockers else ""
            return f"Carried with {self.tally}{over}."
        if blockers:
            return f"Blocked by {'; and by '.join(said(name, self._blocks[name]) for name in blockers)}."
        short = ", short of what the policy requires" if len(self._voted("APPROVE")) >= len(rejecters) else ""
        against = "".join(f" {said(name, self._reasons[name])}." for name in rejecters)
        return f"Not carried, with {self.tally}{short}.{against}"

    @property
    def tally(self) -> str:
        abstaining = f", {count} abstaining" if (count := len(self._voted("ABSTAIN"))) else ""
        aside = f" (not counting {listed(self.followers)}, who only followed)" if self.followers else ""
        return f"{len(self._voted('APPROVE'))} for and {len(self._voted('REJECT'))} against{abstaining}{aside}"

    def _voted(self, vote: str) -> list[str]:
        """Those who cast this vote on their own judgement, in the scenario's order."""
        return [p.participant_id for p in self._peers if p.judges and self.votes.get(p.participant_id) == vote]

    def _policy_leaves_the_choice(self) -> bool:
        """Whether the runtime would take either outcome of a tied vote. It has no way to ask without committing."""
        voting = self._rules.voting
        if voting.algorithm == "none":
            return True
        if not self._rules.commitment.allow_decline_over_approval or voting.algorithm not in ("majority", "weighted"):
            return False
        approving, rejecting = (
            sum(voting.weights.get(name, 0) if voting.algorithm == "weighted" else 1 for name in self._voted(vote))
            for vote in ("APPROVE", "REJECT")
        )
        return rejecting > 0 and approving / (approving + rejecting) >= voting.threshold
