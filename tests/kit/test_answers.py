"""The answers, contexts and payloads of the modes other than Decision."""

import json
import sys

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from macp_sdk import MODE_TASK

from moot_agent import (
    AgentError,
    Assessment,
    Ballot,
    Context,
    Contribution,
    Convergence,
    Handoff,
    Negotiation,
    Offer,
    Reply,
    Request,
    Response,
    Result,
    Task,
    payloads,
)
from moot_agent.judge import as_judge, load_judge
from moot_shared.contracts.agent import Agent

EXCHANGES = [
    (None, Assessment("REJECT", 0.5, "no")),
    (Negotiation([Offer({"price": 9}, "seller")]), Reply("COUNTER", {"price": 7}, "too dear")),
    (Task("Count the stock"), Result("COMPLETE", {"count": 4}, "counted")),
    (Handoff("Ticket 7"), Response("DECLINE", "not mine")),
    (Request("Ship it"), Ballot("ABSTAIN", "cannot tell")),
    (Convergence(2, 4, {"ann": "5"}), Contribution(8, "it is larger")),
]


@pytest.mark.parametrize(("table", "answer"), EXCHANGES)
def test_the_brief_and_the_schema_ask_for_what_is_read(table, answer):
    ctx = Context({"amount": 5}, table=table)
    jsonschema.validate(json.loads(answer.to_json()), ctx.answer_schema)
    assert all(f'"{name}"' in ctx.brief for name in ctx.answer_schema["required"])
    assert all(word in ctx.brief for word in answer.words())
    assert ctx.answer_type.read(f"Well:\n```json\n{answer.to_json()}\n```") == answer


@pytest.mark.parametrize(("table", "answer"), EXCHANGES)
def test_a_graph_answers_in_any_mode(table, answer):
    graphs = pytest.importorskip("langgraph.graph")

    def build(ctx):
        ctx.signal("outside.a.session", {"goes": "nowhere"})
        model = ctx.model(script=answer.to_json()).langchain()
        graph = graphs.StateGraph(dict).add_node("think", lambda state: {"answer": model.invoke(state["brief"])})
        return graph.add_edge(graphs.START, "think")

    ctx = Context({}, table=table)
    assert ctx.answer_type.read(as_judge(build, "langgraph")(ctx)) == answer


def test_an_assessor_is_shown_the_table_and_the_schema(tmp_path):
    echo = Agent("echo", "Echo", "any", "custom", "", assessor=[sys.executable, "-c", "print(input())"])
    ctx = Context({"n": 1}, table=Convergence(2, 4, {"ann": "5"}))
    given = json.loads(load_judge(echo, tmp_path)(ctx))
    assert given["table"] == {"round": 2, "maxRounds": 4, "values": {"ann": "5"}}
    assert (given["inputs"], given["answerSchema"]) == ({"n": 1}, ctx.answer_schema)


@pytest.mark.parametrize(
    ("kind", "answer", "message"),
    [
        (Reply, {"move": "COUNTER"}, "needs terms"),
        (Result, {"status": "complete", "ouput": "four"}, "did you mean `output`"),
        (Ballot, Assessment("APPROVE"), "not a ballot"),
        (Result, None, "not a result"),
        (Contribution, {"value": " "}, "nobody can agree"),
        (Contribution, {"value": float("nan")}, "nobody can agree"),
        (Contribution, {"value": True}, "not a contribution"),
    ],
)
def test_a_faulty_answer_is_an_error(kind, answer, message):
    with pytest.raises(AgentError, match=message):
        kind.read(answer)


def test_an_agent_in_the_wrong_mode_is_told_what_there_is():
    with pytest.raises(AgentError, match=r"ctx\.negotiation belongs to another mode .* has ctx\.task"):
        _ = Context({}, table=Task()).negotiation


@pytest.mark.parametrize(("done", "total"), [(50, 1), (-1, 2), (0, 0), (float("nan"), 1)])
def test_progress_lies_within_its_total(done, total):
    with pytest.raises(AgentError, match="progress is"):
        Context({}).progress(done, total)


@given(
    st.text(min_size=1).filter(lambda text: not text.strip().startswith(("{", "[")))
    | st.dictionaries(st.text(max_size=5), st.integers(-9, 9) | st.text())
    | st.just({"base64": "/wA="})
)
def test_a_bytes_field_gives_back_what_the_author_wrote(value):
    encoded = payloads.encode(MODE_TASK, "TaskUpdate", {"partialOutput": value})
    assert payloads.decode(MODE_TASK, "TaskUpdate", encoded) == {"partial_output": value}
