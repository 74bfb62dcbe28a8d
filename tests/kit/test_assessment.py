from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moot_agent import AgentError, Assessment, Rule, Scorecard, score
from moot_agent.assessment import read_assessment

assessments = st.builds(Assessment, st.sampled_from(Assessment.words()), st.floats(0, 1), st.text())


@given(assessments, st.sampled_from(["%s", "```json\n%s\n```", "My answer is %s. I hope it helps.", "\ufeff%s\r\n"]))
def test_an_assessment_is_read_back_from_the_text_around_it(assessment, wrapping):
    assert read_assessment(wrapping % assessment.to_json()) == assessment


def test_mappings_and_objects_with_the_fields_are_assessments():
    assert read_assessment({"recommendation": " approve", "notes": 1}) == Assessment("APPROVE", 1.0, "")
    assert read_assessment(SimpleNamespace(recommendation="BLOCK", reason="no")) == Assessment("BLOCK", 1.0, "no")


@pytest.mark.parametrize(
    "answer",
    [
        None,
        True,
        "",
        "I would APPROVE this",
        {"recommendation": "MAYBE"},
        {"recommendation": "APPROVE", "confidence": 85},
        {"recommendation": "APPROVE", "confidence": float("nan")},
        '{"recommendation": "APPROVE"} or {"recommendation": "BLOCK"}',
        '{"recommendation": "APPROVE", "reason": "cut sho',
    ],
)
def test_anything_else_is_an_error_and_never_a_vote(answer):
    with pytest.raises(AgentError, match="is not an assessment"):
        read_assessment(answer)


def test_a_misspelt_recommendation_fails_where_it_is_written():
    with pytest.raises(ValueError, match="did you mean 'APPROVE'"):
        Assessment("approved")


CARD = Scorecard(
    [Rule("amount", lambda n: n > 10, 2, "{} is large"), Rule("amount", lambda n: n > 99, 5, "it is past the limit")],
    clear="it is small",
    reject_at=2,
    block_at=7,
)


@pytest.mark.parametrize(
    ("amount", "recommendation", "reason"),
    [
        (0, "APPROVE", "it is small"),
        (11, "REJECT", "11 is large"),
        (100, "BLOCK", "100 is large; it is past the limit"),
    ],
)
def test_a_scorecard_adds_up_the_rules_that_apply(amount, recommendation, reason):
    assessment = score({"amount": amount}, CARD)
    assert (assessment.recommendation, assessment.reason) == (recommendation, reason)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "none of the fields"),
        ({"amount": None}, "none of the fields"),
        ({"amount": "12"}, "'amount', which is '12'"),
    ],
)
def test_a_scorecard_does_not_approve_what_it_cannot_read(inputs, message):
    with pytest.raises(AgentError, match=message):
        score(inputs, CARD)
