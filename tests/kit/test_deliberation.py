import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moot_agent import Assessment
from moot_agent.modes.cast import Cast
from moot_agent.modes.decision.deliberation import Deliberation
from moot_agent.modes.decision.rules import Rules
from moot_agent.session import Accepted
from moot_shared.contracts.bootstrap import Peer

MAJORITY = {"voting": {"algorithm": "majority"}}
UNANIMOUS = {"voting": {"algorithm": "unanimous"}}
EVERYONE = {
    "voting": {"algorithm": "supermajority", "quorum": {"type": "percentage", "value": 100}},
    "commitment": {"require_vote_quorum": True},
}
panels = st.lists(st.sampled_from(Assessment.words()), min_size=1, max_size=5)


def session_of(judges, rules=MAJORITY, off_kit=()):
    peers = [Peer(f"j{n}", "judge", True, f"j{n}" not in off_kit) for n in range(judges)]
    chair = Peer("chair", "chair", "chair" in off_kit, "chair" not in off_kit)
    return Deliberation([*peers, chair], "chair", msgspec.convert(rules, Rules))


def said_by(name, recommendation):
    reason = {"reason": f"the view of {name}"}
    vote = {"BLOCK": "REJECT", "REVIEW": "ABSTAIN"}.get(recommendation, recommendation)
    objections = [Accepted(name, "Objection", {"severity": "critical", **reason})] * (recommendation == "BLOCK")
    evaluation = Accepted(name, "Evaluation", {"recommendation": recommendation, **reason})
    return [*objections, evaluation, Accepted(name, "Vote", {"vote": vote, **reason})]


def after(panel, rules=MAJORITY):
    state = session_of(len(panel), rules)
    for n, recommendation in enumerate(panel):
        for message in said_by(f"j{n}", recommendation):
            state.record(message)
    return state


@given(panels, st.sampled_from([{}, MAJORITY, UNANIMOUS, EVERYONE]), st.data())
def test_speed_silences_no_one_and_changes_nothing(panel, rules, data):
    state = session_of(len(panel), rules)
    unsent = [said_by(f"j{n}", recommendation) for n, recommendation in enumerate(panel)]
    while any(unsent):
        assert not state.judges_have_voted
        able = [n for n, queue in enumerate(unsent) if len(queue) > 1 or (queue and state.voting_is_open)]
        message = unsent[data.draw(st.sampled_from(able))].pop(0)
        assert message.message_type == "Vote" or not state.votes
        state.record(message)

    def conclusions(of):
        return of.judges_have_voted, of.outcomes_to_propose(), of.following_vote(), of.reason(True), of.reason(False)

    assert conclusions(state) == conclusions(after(panel, rules))


@pytest.mark.parametrize(
    ("panel", "rules", "signs"),
    [
        ("APPROVE APPROVE REJECT", {}, [True, False]),
        ("APPROVE REJECT REJECT", {}, [False, True]),
        ("APPROVE APPROVE BLOCK", {}, [False, True]),
        ("APPROVE BLOCK", {}, [False, True]),
        ("APPROVE REJECT", {}, []),
        ("REVIEW REVIEW", {}, []),
        ("REVIEW REVIEW", MAJORITY, [False]),
        ("APPROVE REJECT", MAJORITY, [True, False]),
        ("APPROVE REJECT", MAJORITY | {"commitment": {"allow_decline_over_approval": True}}, []),
        ("APPROVE REJECT", UNANIMOUS | {"commitment": {"allow_decline_over_approval": True}}, [True, False]),
    ],
)
def test_the_order_in_which_outcomes_are_proposed(panel, rules, signs):
    assert after(panel.split(), rules).outcomes_to_propose() == signs


@pytest.mark.parametrize(
    ("panel", "rules", "vote"),
    [
        ("APPROVE APPROVE", UNANIMOUS, "APPROVE"),
        ("APPROVE APPROVE REJECT", UNANIMOUS, "REJECT"),
        ("APPROVE APPROVE REJECT", EVERYONE, "ABSTAIN"),
        ("REJECT REVIEW", EVERYONE, "REJECT"),
        ("REVIEW", EVERYONE, "ABSTAIN"),
    ],
)
def test_a_coordinator_that_is_needed_follows_and_never_tips_a_split_vote(panel, rules, vote):
    state = after(panel.split(), rules)
    assert (state.followers, state.all_have_voted, state.following_vote()[0]) == (["chair"], False, vote)


def test_a_coordinator_that_is_not_needed_does_not_vote():
    rules = {"voting": {"algorithm": "majority", "quorum": {"value": 2}}, "commitment": {"require_vote_quorum": True}}
    state = after(["APPROVE", "REVIEW"], rules)
    assert (state.followers, state.all_have_voted) == ([], True)


@pytest.mark.parametrize("last_word", [0, 2], ids=["objects", "votes"])
def test_an_evaluation_from_off_the_kit_may_still_be_followed_by_an_objection(last_word):
    state = session_of(2, off_kit={"j1"})
    state.record(said_by("j0", "APPROVE")[0])
    state.record(said_by("j1", "BLOCK")[1])
    assert not state.voting_is_open
    state.record(said_by("j1", "BLOCK")[last_word])
    assert state.voting_is_open


def test_no_one_waits_for_an_initiator_off_the_kit():
    state = session_of(1, off_kit={"chair"})
    state.record(said_by("j0", "APPROVE")[0])
    assert state.voting_is_open


def test_an_evaluation_among_the_kickoffs_does_not_open_the_vote():
    state = session_of(1)
    state.record(said_by("j0", "APPROVE")[0], kickoff=True)
    assert not state.voting_is_open


@pytest.mark.parametrize(
    ("designated", "committer"),
    [(["j1", "chair"], "chair"), (["j2", "j1"], "j1"), (["j0", "j2"], "j2"), (["j0"], "j0"), (["absent"], "chair")],
)
def test_one_agent_with_the_authority_commits(designated, committer):
    rules = {"commitment": {"authority": "designated_role", "designated_roles": designated}}
    peers = [Peer(name, "", True, name != "j0") for name in ("j0", "j1", "j2", "chair")]
    assert Cast(peers, "chair", rules).committer == committer


def test_reasons_name_the_count_and_those_who_stood_in_the_way():
    assert after(["APPROVE", "APPROVE", "REVIEW"]).reason(True) == "Carried with 2 for and 0 against, 1 abstaining."
    assert after(["APPROVE", "BLOCK"]).reason(False) == "Blocked by j1: the view of j1."
    assert after(["APPROVE", "APPROVE", "REJECT"], UNANIMOUS).reason(False) == (
        "Not carried, with 2 for and 1 against (not counting chair, who only followed),"
        " short of what the policy requires. j2: the view of j2."
    )
