"""Properties of the Decision state machine, whatever it is sent."""

import copy

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from moot_embedded.runtime.modes.contract import Terms
from moot_embedded.runtime.modes.decision import DECISION
from moot_embedded.runtime.refusals import Refusal
from tests.runtime.client import PANEL, envelope

RULES = {
    "voting": {"algorithm": "majority"},
    "objection_handling": {"critical_severity_vetoes": True, "critical_objection_action": "finalize_decline"},
}
TERMS = Terms("lead", PANEL, "1.0.0", "c1", "policy", 3, msgspec.convert(RULES, DECISION.rules))

senders = st.sampled_from([*PANEL, "eve"])
proposals = st.sampled_from(["p1", "p1", "p2"])
moves = st.one_of(
    st.tuples(
        st.sampled_from(["Proposal", "Evaluation", "Objection"]), st.fixed_dictionaries({"proposal_id": proposals})
    ),
    st.tuples(
        st.just("Vote"),
        st.fixed_dictionaries({"proposal_id": proposals, "vote": st.sampled_from(["APPROVE", "REJECT", "ABSTAIN"])}),
    ),
)


def attempt(state, message):
    before = copy.deepcopy(state)
    try:
        return DECISION.step(state, TERMS, message)
    except Refusal:
        return None
    finally:
        assert state == before


@given(st.lists(st.tuples(senders, moves), max_size=20))
def test_exactly_the_outcome_that_the_accepted_messages_support_can_be_committed(script):
    state, votes, vetoed = attempt(DECISION.initial, envelope("s", "Proposal")), {}, False
    for sender, (kind, fields) in script:
        if after := attempt(state, envelope("s", kind, sender, **fields)):
            assert sender in PANEL
            assert kind == "Vote" or not votes
            state, vetoed = after, vetoed or kind == "Objection"
            if kind == "Vote":
                assert (sender, fields["proposal_id"]) not in votes
                votes[sender, fields["proposal_id"]] = fields["vote"]
        approve, reject = (list(votes.values()).count(vote) for vote in ("APPROVE", "REJECT"))
        allowed = [bool(attempt(state, envelope("s", "Commitment", outcome_positive=sign))) for sign in (True, False)]
        assert allowed == [not vetoed and approve >= max(reject, 1), vetoed or reject > approve]
        assert not attempt(state, envelope("s", "Commitment", "ann"))


@given(st.sampled_from(["Proposal", "Evaluation", "Objection", "Vote", "Commitment"]), st.binary(max_size=40))
def test_any_payload_is_accepted_or_refused_and_never_crashes(kind, payload):
    state = attempt(DECISION.initial, envelope("s", "Proposal"))
    after = attempt(state, envelope("s", kind, header={"payload": payload}))
    assert after is None or after.proposals >= state.proposals
