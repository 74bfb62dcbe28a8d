"""Whole runs against a mock endpoint."""

import json
import threading

import psutil
import pytest

from tests.model.panel import ERRAND, KEY, NO, PACKS, REVIEW, calls, fails, mock_endpoint, of_type, says
from tests.support.stack import reported, stack, token_files
from tests.support.waiting import until

DONE = json.dumps({"status": "COMPLETE", "output": "Hello", "reason": "greeted"})


@pytest.fixture(scope="module")
def mock():
    with mock_endpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def api(tmp_path_factory, mock):
    model = {"MOOT_MODEL_URL": mock.url, "MOOT_MODEL": "mock", "MOOT_MODEL_API_KEY": KEY, "MOOT_MODEL_RETRIES": "2"}
    with stack(tmp_path_factory.mktemp("stack"), PACKS_DIR=PACKS, **model) as api:
        yield api


def reasons(run):
    assert run["status"] == "completed", run["error"]
    return {vote["participantId"]: (vote["vote"], vote["reason"]) for vote in run["outcome"]["votes"]}


ALL_HEED_THE_MODEL = dict.fromkeys(["ann", "bob", "cy"], ("REJECT", "the model spoke"))


def test_the_shipped_agents_of_all_three_frameworks_follow_the_model(api, mock):
    mock.answers(says(NO))
    run = api.run(REVIEW, "shipped")
    assert (run["agentExecution"], reasons(run)) == ("llm", ALL_HEED_THE_MODEL)
    schemas = [body["response_format"]["json_schema"]["schema"] for body in mock.asked]
    assert [schema["required"] for schema in schemas] == [["recommendation", "confidence", "reason"]] * 3
    assert all("maxLength" in schema["properties"]["reason"] for schema in schemas)


def test_a_crew_does_not_start_again_on_a_model_that_has_failed(api, mock):
    def is_crew(body):
        return "Compliance officer" in json.dumps(body)

    mock.answers(lambda body: fails(400) if is_crew(body) else says(NO))
    assert "the model 'mock' answered 400" in api.run(REVIEW, "shipped")["error"]["message"]
    assert len(list(filter(is_crew, mock.asked))) == 1


def test_each_agent_is_charged_its_own_tokens_in_each_run(api, mock):
    mock.answers(says(NO))
    for _ in range(2):
        events = of_type(api.events(api.run(REVIEW, inputs={"bob": "stream"})), "model.call")
        spent = [(each["participantId"], each["data"]["inputTokens"] + each["data"]["outputTokens"]) for each in events]
        assert sorted(spent) == [("ann", 10), ("bob", 10), ("cy", 10)]


def test_missing_usage_is_unknown(api, mock):
    mock.answers(says(DONE, usage=None))
    (call,) = of_type(api.events(api.run(ERRAND)), "model.call")
    assert (call["data"]["inputTokens"], call["data"]["outputTokens"]) == (None, None)


def test_rate_limits_and_outages_are_waited_out_visibly(api, mock):
    mock.answers(fails(429, retry_after="0.2"), fails(503, retry_after="0.1"), says(DONE))
    run = api.run(ERRAND)
    assert run["outcome"]["positive"] is True
    waits = [each["data"] for each in of_type(api.events(run), "agent.backoff")]
    assert [(wait["reason"][:22], wait["seconds"]) for wait in waits] == [
        ("the model answered 429", 0.2),
        ("the model answered 503", 0.1),
    ]


@pytest.mark.parametrize(
    ("reply", "why", "most_calls"),
    [
        (fails(429, retry_after="0.01"), "gave up at try 3", 9),
        (says("I would approve."), "no usable reply in 3 tries", 9),
        (says('{"recommendation": "APPROVE", "confidence": 80}'), "not a number from 0 to 1", 9),
        (fails(401, f"wrong key {KEY[:12]}"), "check MOOT_MODEL_API_KEY", 3),
    ],
)
def test_a_failing_model_fails_the_run_and_casts_no_vote(api, mock, reply, why, most_calls):
    mock.answers(reply)
    run = api.run(REVIEW)
    assert (run["status"], run["outcome"]) == ("failed", None)
    assert why in run["error"]["message"]
    events = api.events(run)
    assert {each["messageType"] for each in of_type(events, "message")} <= {"SessionStart", "Proposal"}
    assert len(mock.asked) <= most_calls
    assert KEY[:12] not in json.dumps(events)


def test_an_unreadable_reply_is_sent_back_with_its_fault(api, mock):
    mock.answers(says("Hello there!"), says(DONE))
    run = api.run(ERRAND)
    assert run["outcome"]["positive"] is True
    said, told = mock.asked[1]["messages"][-2:]
    assert said == {"role": "assistant", "content": "Hello there!"}
    assert "is not a result" in told["content"]
    assert len(of_type(api.events(run), "model.call")) == 2


def test_structured_output_is_asked_for_in_its_own_schema_and_notes_in_none(api, mock):
    mock.answers(lambda body: says(NO if "response_format" in body else "free text"))
    run = api.run(REVIEW, inputs={"ann": "class", "bob": "schema", "cy": "notes"})
    assert reasons(run) == ALL_HEED_THE_MODEL
    forms = [body.get("response_format", {}).get("json_schema", {}).get("schema") for body in mock.asked]
    assert sorted(len(form["required"]) if form else 0 for form in forms) == [0, 2, 3, 3]


def test_a_model_calls_the_agents_tools_and_then_answers(api, mock):
    mock.answers(calls("balance", '{"account": '), calls("balance", '{"account": "A7"}'), says(DONE))
    assert api.outcome(ERRAND, inputs={"ann": "tools"})["positive"] is True
    last = mock.asked[-1]
    assert (last["tools"][0]["function"]["name"], "response_format" in last) == ("balance", False)
    assert last["messages"][-2]["tool_calls"][0]["id"] == "c1"
    assert last["messages"][-1] == {"role": "tool", "content": "A7 holds 40", "tool_call_id": "c1"}


def test_agents_think_at_the_same_time(api, mock):
    together = threading.Barrier(3, timeout=60)
    mock.answers(lambda _: (together.wait(), says(NO))[1])
    assert reasons(api.run(REVIEW)) == ALL_HEED_THE_MODEL


def test_the_key_reaches_the_endpoint_and_no_agent(api, mock):
    released = threading.Event()
    mock.answers(lambda _: (released.wait(60), says(DONE))[1])
    run = api.submit(ERRAND)
    try:
        until(lambda: mock.headers)
        known = [json.dumps(reported(path)) for path in token_files(api.data)]
        known += [str(psutil.Process(agent["pid"]).environ()) for agent in api.get(run)["agents"]]
        api.cancel(run)
        assert api.wait(run)["status"] == "cancelled"
    finally:
        released.set()
    assert mock.headers[0]["authorization"] == f"Bearer {KEY}"
    assert len(known) == 4
    assert KEY not in "".join(known)


def test_a_deterministic_scenario_calls_no_model(api, mock):
    mock.answers(says(NO))
    run = api.run(REVIEW, "scripted", {"ann": "class", "bob": "tools"})
    assert (run["agentExecution"], mock.asked) == ("deterministic", [])
    assert set(reasons(run).values()) == {("APPROVE", "the script spoke")}


def test_a_key_in_the_environment_switches_nothing_on(tmp_path, mock):
    mock.answers(says(NO))
    keys = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": mock.url, "MOOT_MODEL_API_KEY": KEY, "MOOT_MODEL": "mock"}
    with stack(tmp_path, PACKS_DIR=PACKS, **keys) as api:
        run = api.run(REVIEW)
    assert (run["agentExecution"], run["outcome"]["positive"], mock.asked) == ("deterministic", True, [])


def test_a_model_can_answer_by_calling_a_tool(tmp_path, mock):
    mock.answers(calls("answer", NO))
    model = {"MOOT_MODEL_URL": mock.url, "MOOT_MODEL": "mock", "MOOT_MODEL_ANSWERS": "tool"}
    with stack(tmp_path, PACKS_DIR=PACKS, **model) as api:
        assert reasons(api.run(REVIEW, inputs={"ann": "class"})) == ALL_HEED_THE_MODEL
    asked = {
        (body["tool_choice"], body["tools"][0]["function"]["name"], "response_format" in body) for body in mock.asked
    }
    assert asked == {("required", "answer", False)}
