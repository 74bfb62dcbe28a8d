from moot_agent import Reply
from moot_agent.modes.cast import Cast
from moot_agent.modes.proposal import Bargaining
from moot_agent.session import Accepted
from moot_shared.contracts.bootstrap import Peer


def test_no_deal_is_signed_for_an_initiator_that_never_saw_the_offer_made_in_its_name():
    talks = Bargaining(Cast([Peer(name, "", True, True) for name in ("buyer", "seller")], "buyer", {}))
    talks.opened_by_default = True
    talks.record(Accepted("buyer", "Proposal", talks.opening("a case", {"price": 100})))
    for name, move in (("seller", "ACCEPT"), ("buyer", "WALK_AWAY")):
        assert talks.duty(name) is None
        assert talks.question(name)
        talks.record(Accepted(name, *talks.answer(name, Reply(move))[0][:2]))
    assert [verdict.positive for verdict in talks.conclusion()] == [False]
