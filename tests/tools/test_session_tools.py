"""What all modes' tools share: reading, control, signals, identity and the wording of refusals."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.utils.function_calling import convert_to_openai_tool
from macp.v1 import core_pb2, policy_pb2
from macp_sdk import AuthConfig, MacpClient
from macp_sdk.constants import MODE_DECISION
from macp_sdk.proto_registry import MODE_MAP

from moot_agent.errors import AgentError, RuntimeLost
from moot_agent.tools import macp_tools
from tests.support.waiting import free_port, until


@pytest.fixture
def unconnected():
    auth = AuthConfig.for_dev_agent("ann")
    with MacpClient(target=f"127.0.0.1:{free_port()}", allow_insecure=True, auth=auth) as client:
        yield client


@pytest.mark.parametrize("mode", MODE_MAP)
def test_each_message_has_a_tool_and_none_names_a_sender_session_or_policy(unconnected, mode):
    described = [convert_to_openai_tool(tool)["function"] for tool in macp_tools(unconnected, mode, "s")]
    names = {function["name"].replace("_", "") for function in described}
    assert {f"macp{kind.lower()}" for kind in MODE_MAP[mode]} < names
    arguments = {name for function in described for name in function["parameters"]["properties"]}
    assert not arguments & {"sender", "assignee", "accepted_by", "declined_by", "session_id", "policy_version"}


def test_a_mode_with_no_tools_and_a_client_with_no_identity_are_explained(unconnected):
    with pytest.raises(AgentError, match=r"did you mean .*macp\.mode\.task\.v1"):
        macp_tools(unconnected, "macp.mode.task", "s")
    unconnected.auth = AuthConfig.for_bearer("token")
    with pytest.raises(AgentError, match="expected_sender"):
        macp_tools(unconnected, MODE_DECISION, "s")


def test_a_lost_runtime_is_an_exception_and_not_advice(unconnected):
    tools = {tool.name: tool for tool in macp_tools(unconnected, MODE_DECISION, "s")}
    with pytest.raises(RuntimeLost, match="macp_vote"):
        tools["macp_vote"].invoke({"proposal_id": "p1", "vote": "APPROVE"})


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"proposal_id": "p1", "vote": "APPROVE", "sender": "bob"}, "sender: Extra inputs"),
        ({"proposal_id": "p1", "vote": "yes"}, "'APPROVE', 'REJECT' or 'ABSTAIN'"),
        ({"proposal_id": "p1", "vote": None}, "vote: Field required"),
    ],
)
def test_wrong_arguments_send_nothing_and_say_what_is_wrong(table, arguments, named):
    lead, ann, _ = table(MODE_DECISION)
    lead("proposal", proposal_id="p1", option="ship", rationale=None)
    assert named in ann.refused("vote", **arguments)
    assert ann.heard()[-1] == ("lead", "Proposal")


def test_a_session_is_started_once_and_before_anything_else(table):
    lead, ann, _ = table(MODE_DECISION, start=False)
    assert "has not been started" in ann.refused("read_session")
    assert "has not been started" in ann.refused("vote", proposal_id="p1", vote="APPROVE")
    lead("start_session", intent="go", participants=["lead", "ann"], ttl_seconds=5)
    assert lead.last_payload()["ttl_ms"] == "5000"
    assert "has been started" in ann.refused("start_session", intent="go", participants=["ann"])


def test_a_policys_denial_comes_with_its_reason(table):
    rules = json.dumps({"voting": {"algorithm": "majority"}})
    policy = policy_pb2.PolicyDescriptor(policy_id="policy.most", mode=MODE_DECISION, schema_version=3, rules=rules)
    lead, ann, _ = table(MODE_DECISION, start=False, policy_version="policy.most")
    assert lead.client.register_policy(policy).ok
    lead("start_session", intent="go", participants=["lead", "ann"])
    lead("proposal", proposal_id="p1", option="ship")
    assert "(POLICY_DENIED): no_votes" in lead.refused("commit", action="go", outcome_positive=True, reason="keen")
    ann("vote", proposal_id="p1", vote="REJECT")
    assert lead("commit", action="stop", outcome_positive=False, reason="voted")["state"] == "RESOLVED"


def test_the_initiator_suspends_resumes_and_cancels(table):
    lead, ann, _ = table(MODE_DECISION)
    assert "As the initiator" in ann.refused("suspend_session", reason="lunch")
    assert lead("suspend_session", reason="lunch") == {"state": "SUSPENDED"}
    assert "suspended or over" in lead.refused("proposal", proposal_id="p1", option="ship")
    assert ann("read_session")["state"] == "SUSPENDED"
    assert lead("resume_session", reason="fed") == {"state": "OPEN"}
    lead("proposal", proposal_id="p1", option="ship")
    assert ann.heard() == [("lead", "SessionStart"), ("lead", "Proposal")]
    assert "FORBIDDEN" in ann.refused("cancel_session", reason="bored")
    assert lead("cancel_session", reason="moot") == {"state": "CANCELLED"}
    assert ann("read_session", wait_seconds=60)["state"] == "CANCELLED"


def test_reading_can_wait_for_the_next_message(table):
    lead, ann, _ = table(MODE_DECISION)
    assert ann("read_session", after=1)["messages"] == []
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(ann, "read_session", after=1, wait_seconds=60)
        lead("proposal", proposal_id="p1", option="ship")
        assert [(each["number"], each["type"]) for each in reading.result()["messages"]] == [(2, "Proposal")]


def test_signals_reach_observers_and_stay_out_of_the_session(table):
    lead, ann, _ = table(MODE_DECISION)
    watch = lead.client.stub.WatchSignals(core_pb2.WatchSignalsRequest(), metadata=lead.client.auth.metadata())
    with ThreadPoolExecutor() as pool:
        first = pool.submit(next, watch)
        try:
            until(lambda: ann("signal", signal_type="thinking", data={"step": 1}) and first.done())
        finally:
            watch.cancel()
    envelope = first.result().envelope
    assert (envelope.sender, core_pb2.SignalPayload.FromString(envelope.payload).data) == ("ann", b'{"step":1}')
    assert ann("progress", progress=1, total=2) == {"accepted": "Progress"}
    assert lead.heard() == [("lead", "SessionStart")]
