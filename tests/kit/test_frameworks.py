import json
import subprocess
import sys
from typing import TypedDict

import pytest

from moot_agent import AgentError, Assessment, Context
from moot_agent.assessment import read_assessment
from moot_agent.judge import as_judge, load_judge
from moot_shared.contracts.agent import Agent

VERDICT = Assessment("REJECT", 0.8, "too {large}")
AWKWARD = '{"vote": "yes"} and {name}, {amount}, {brief}, {tools}, {tool_names}, {input}, {{doubled}} and \\1'
CONTEXT = Context({"note": AWKWARD, "amount": 5})


def assess(target, framework):
    return read_assessment(as_judge(target, framework)(CONTEXT))


@pytest.fixture
def heard():
    return []


@pytest.fixture
def script(heard):
    def answer(messages):
        heard.extend(message.content for message in messages)
        return VERDICT

    return answer


def test_functions_may_be_sync_or_async():
    async def later(ctx):
        return Assessment("APPROVE", reason=ctx.inputs["note"])

    assert assess(lambda ctx: VERDICT, "custom") == VERDICT
    assert assess(later, "custom").reason == AWKWARD


def test_a_chain_shows_the_model_the_inputs_unchanged(script, heard):
    prompts = pytest.importorskip("langchain_core.prompts")
    prompt = prompts.ChatPromptTemplate([("system", "Note: {note}"), ("user", "{brief}")])
    assert assess(lambda ctx: prompt | ctx.model(script).langchain(), "langchain") == VERDICT
    assert heard == [f"Note: {AWKWARD}", CONTEXT.brief]


@pytest.mark.parametrize("compiled", [True, False])
def test_a_graph_runs_its_sync_and_async_nodes(compiled):
    graphs = pytest.importorskip("langgraph.graph")

    class State(TypedDict):
        amount: int
        assessment: object

    def double(state):
        return {"amount": state["amount"] * 2}

    async def conclude(state):
        return {"assessment": {"recommendation": "APPROVE", "reason": str(state["amount"])}}

    graph = graphs.StateGraph(State).add_sequence([double, conclude]).add_edge(graphs.START, "double")
    assert assess(graph.compile() if compiled else graph, "langgraph") == Assessment("APPROVE", 1.0, "10")
    with pytest.raises(AgentError, match=r"set spec\.framework"):
        assess(graph.compile() if compiled else graph, "custom")


def test_a_crew_shows_the_model_the_inputs_unchanged(script, heard, capfd):
    crewai = pytest.importorskip("crewai")

    def build(ctx):
        clerk = crewai.Agent(role="Clerk", goal="Goal: {note}", backstory="None", llm=ctx.model(script).crewai())
        task = crewai.Task(description="Task: {note} for {amount}. " + ctx.brief, expected_output="JSON", agent=clerk)
        return crewai.Crew(agents=[clerk], tasks=[task])

    assert assess(build, "crewai") == VERDICT
    assert f"Goal: {AWKWARD}" in heard[0]
    assert f"Task: {AWKWARD} for 5. {CONTEXT.brief}" in heard[-1]
    assert capfd.readouterr() == ("", "")


def test_a_model_that_fails_fails_the_crew():
    crewai = pytest.importorskip("crewai")

    def broken(messages):
        raise OSError("the model is down")

    def build(ctx):
        clerk = crewai.Agent(role="Clerk", goal="Judge", backstory="None", llm=ctx.model(broken).crewai())
        return crewai.Crew(agents=[clerk], tasks=[crewai.Task(description="Go", expected_output="JSON", agent=clerk)])

    with pytest.raises(OSError, match="the model is down"):
        assess(build, "crewai")


def assessor(code, folder):
    return load_judge(Agent("a", "A", "judge", "custom", "", assessor=[sys.executable, "-S", "-c", code]), folder)


def test_an_assessor_is_given_the_context_as_json(tmp_path):
    given = json.loads(assessor("print(input())", tmp_path)(CONTEXT))
    assert (given["inputs"], given["brief"]) == (CONTEXT.inputs, CONTEXT.brief)
    assert given["proposal"]["proposalId"] == CONTEXT.proposal.proposal_id


def test_what_a_failed_assessor_printed_is_no_answer(tmp_path):
    with pytest.raises(AgentError, match="exited with code 3"):
        assessor(f"print({VERDICT.to_json()!r}); raise SystemExit(3)", tmp_path)(CONTEXT)


def test_a_module_named_like_a_loaded_one_is_not_mistaken_for_it(tmp_path):
    (tmp_path / "json.py").write_text("def loads(ctx): ...")
    with pytest.raises(AgentError, match="another module named 'json'"):
        load_judge(Agent("a", "A", "judge", "custom", "", entrypoint="json:loads"), tmp_path)


def python(code, folder):
    command = [sys.executable, "-c", f"import os, sys\nfrom moot_agent.frameworks import preload\n{code}"]
    return subprocess.run(command, env={"HOME": str(folder)}, cwd=folder, capture_output=True, text=True)


def test_a_missing_framework_names_the_command_that_installs_it(tmp_path):
    finished = python("sys.modules['crewai'] = None; preload('crewai')", tmp_path)
    assert finished.stderr.strip().endswith("run: pip install 'macp-moot[crewai]'")


@pytest.mark.skipif(sys.platform != "linux", reason="agents are forked on Linux only")
@pytest.mark.parametrize("framework", ["langgraph", "crewai"])
def test_preloading_leaves_a_process_safe_to_fork(framework, tmp_path):
    pytest.importorskip(framework)
    finished = python(f"preload({framework!r}); print(len(os.listdir('/proc/self/task')))", tmp_path)
    assert (finished.stdout, finished.stderr) == ("1\n", "")
