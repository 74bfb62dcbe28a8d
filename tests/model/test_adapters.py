"""What the frameworks ask of a model, and what hosting makes of any reply."""

import json

import msgspec
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.tools import tool

from moot_agent import Assessment, Context, frameworks
from moot_agent.judge import as_judge
from moot_agent.model import RealModel, ToolCall
from moot_hosting.models.dialect import read_reply
from moot_shared.contracts.model import Message, ModelReply, ModelRequest
from tests.model.panel import NO


class Canned:
    """A channel to a model that gives these replies in turn."""

    def __init__(self, *texts):
        self.texts, self.asked = list(texts), []

    def call_model(self, request):
        self.asked.append(request)
        return ModelReply(self.texts.pop(0))

    def post(self, note):
        pass

    def model(self):
        return RealModel(self, Assessment, always_answers=True)


def balance(account: str) -> str:
    """An account's balance."""
    return f"{account} holds 40"


def test_a_script_can_call_a_bound_tool():
    model = Context({}).model(ToolCall("balance", '{"account": "A7"}')).langchain().bind_tools([balance])
    (call,) = model.invoke("How much?").tool_calls
    assert tool(balance).invoke(call).content == "A7 holds 40"


def test_structured_output_that_breaks_its_schema_is_asked_for_again():
    channel = Canned('{"n": "many"}', '```json\n{"n": 2}\n```')
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    assert channel.model().langchain().with_structured_output(schema).invoke("Count.") == {"n": 2}
    assert "integer" in channel.asked[1].messages[-1].content


def test_a_crew_with_tools_can_still_ask_for_them(tmp_path, monkeypatch):
    monkeypatch.setenv("CREWAI_STORAGE_DIR", str(tmp_path))
    frameworks.isolate_crewai(tmp_path)
    frameworks.preload("crewai")
    import crewai.tools

    channel = Canned('Thought: look\nAction: balance\nAction Input: {"account": "A7"}', f"Final Answer: {NO}")
    tools = [crewai.tools.tool("balance")(balance)]
    clerk = crewai.Agent(role="Clerk", goal="Judge", backstory="None", llm=channel.model().crewai(), tools=tools)
    crew = crewai.Crew(agents=[clerk], tasks=[crewai.Task(description="{brief}", expected_output="JSON", agent=clerk)])
    assert Assessment.read(as_judge(crew, "crewai")(Context({}))).reason == "the model spoke"
    assert [request.answer_schema for request in channel.asked] == [None, None]
    assert any("A7 holds 40" in message.content for message in channel.asked[1].messages)


KEYS = st.sampled_from(["content", "tool_calls", "function", "name", "arguments", "id", "text", "refusal"])
JSON = st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


@given(st.dictionaries(KEYS, JSON))
def test_any_message_is_refused_or_becomes_a_reply_that_the_kit_can_read(message):
    body = json.dumps({"choices": [{"message": message}]}).encode()
    try:
        reply = read_reply(body, ModelRequest([Message("user", "Hi")]))
    except msgspec.DecodeError:
        return
    assert msgspec.json.decode(msgspec.json.encode(reply), type=ModelReply) == reply
    assert reply.input_tokens is None
