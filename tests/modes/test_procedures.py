"""The modes' orders of business, with no runtime."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moot_agent import AgentError
from tests.modes.cases import PROCEDURES, Case, play_out, random_case, says

seeds = st.integers(0, 2**32).map(Random)


@pytest.mark.parametrize("mode", PROCEDURES)
@settings(derandomize=True, deadline=None, max_examples=200)
@given(seeds, seeds, seeds)
def test_every_session_ends_and_speed_changes_neither_the_outcome_nor_what_a_judge_sees(mode, source, pace, other):
    case = random_case(mode, source)
    assert play_out(case, pace)[:2] == play_out(case, other)[:2]


@pytest.mark.parametrize(("rules", "counters"), [({}, 10), ({"counter_proposal": {"max_rounds": 3}}, 3)])
def test_parties_that_only_counter_run_out_of_rounds(rules, counters):
    scripts = {"ann": says("move", "COUNTER"), "bob": says("move", "COUNTER")}
    [verdict], _, log = play_out(Case("proposal", scripts, rules), Random(0))
    assert not verdict.positive
    assert "the counter-offers ran out" in verdict.reason
    assert [each.message_type for each in log].count("CounterProposal") == counters


def test_first_estimates_are_made_unseen_and_later_ones_see_the_latest():
    _, asked, _ = play_out(Case("multi_round", {"ann": says("value", 3, 5), "bob": says("value", 8, 5)}), Random(0))
    assert [table.values for table in asked["bob"]] == [{}, {"ann": "5", "bob": "8"}]


@pytest.mark.parametrize("section", [4, {"max_rounds": 0}, {"max_rounds": "4"}, {"max_round": 4}])
def test_a_round_limit_that_makes_no_sense_is_refused(section):
    with pytest.raises(AgentError, match="max_rounds: N"):
        play_out(Case("multi_round", {"ann": says("value", 1)}, {"_convergence": section}), Random(0))
