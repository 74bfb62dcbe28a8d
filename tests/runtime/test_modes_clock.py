"""The implicit accept of a handoff, in process and on a set clock."""

import json

import pytest
from macp.modes.handoff.v1.handoff_pb2 import HandoffAcceptPayload

from moot_embedded.runtime import RuntimeSettings
from moot_embedded.runtime.identity import Identity
from moot_embedded.runtime.kernel import Kernel
from moot_embedded.runtime.policies import Policy
from moot_embedded.runtime.refusals import Refusal
from tests.runtime.client import new_id
from tests.runtime.moves import HANDOFF, move

PATIENCE = Policy("patience", HANDOFF, "", {"acceptance": {"implicit_accept_timeout_ms": 1000}}, 3)


class Clocked:
    def __init__(self, policy, initiator="lead", **start):
        self.now_ms, session_id = 1, new_id()
        self.kernel = Kernel(RuntimeSettings.from_env({"MACP_MEMORY_ONLY": "1"}), lambda: self.now_ms)
        self.kernel.policies.register(policy)
        opening = move(HANDOFF, session_id, "SessionStart", initiator, policy_version=policy.policy_id, **start)
        self.kernel.process(Identity(initiator), opening)
        self.session = self.kernel.find(session_id)

    def send(self, at_ms, kind, sender="lead", header=None, **fields):
        self.now_ms = at_ms
        try:
            message = move(HANDOFF, self.session.id, kind, sender, header, **fields)
            return self.kernel.process(Identity(sender), message)[0].name
        except Refusal as refusal:
            return refusal.code

    def pause(self, from_ms, to_ms):
        self.now_ms = from_ms
        self.kernel.suspend(self.session)
        self.now_ms = to_ms
        self.kernel.sweep()
        self.kernel.resume(self.session)

    def accepted_at(self):
        history = self.session.history_after(0)
        return [entry.timestamp_unix_ms for entry in history if entry.message_type == "HandoffAccept"]


def test_the_conformance_fixture_that_needs_a_clock(reference):
    texts = [path.read_text("utf-8") for path in (reference / "macp" / "conformance").glob("handoff_*.json")]
    [fixture] = [json.loads(text) for text in texts if '"accepted_at_ms"' in text]
    start = {key: fixture[key] for key in ("participants", "mode_version", "configuration_version", "ttl_ms")}
    table = Clocked(Policy(**fixture["policy"]), fixture["initiator"], **start)
    for step in fixture["messages"]:
        answer = table.send(
            step["accepted_at_ms"], step["message_type"], step["sender"], step["envelope"], **step["payload"]
        )
        assert (answer in ("OPEN", "RESOLVED")) == (step["expect"] == "accept")
    assert table.session.status.name == fixture["expected_final_state"].upper()
    history, expected = table.session.history_after(1), fixture["expected_history"]
    assert [(entry.message_type, entry.sender) for entry in history] == [
        (entry["message_type"], entry["sender"]) for entry in expected
    ]
    accept = HandoffAcceptPayload.FromString(history[1].payload)
    assert {field: getattr(accept, field) for field in expected[1]["payload"]} == expected[1]["payload"]


def test_the_accept_falls_due_on_the_deadline_even_before_a_message_that_is_refused():
    table = Clocked(PATIENCE)
    assert table.send(1000, "HandoffOffer") == table.send(1500, "HandoffContext") == "OPEN"
    assert (table.send(1999, "Commitment"), table.accepted_at()) == ("INVALID_ENVELOPE", [])
    assert (table.send(2000, "Commitment", "eve"), table.accepted_at()) == ("FORBIDDEN", [])
    assert (table.send(2000, "HandoffDecline", "ann"), table.accepted_at()) == ("INVALID_ENVELOPE", [2000])


def test_each_offer_has_its_own_deadline():
    table = Clocked(PATIENCE)
    assert table.send(1000, "HandoffOffer") == table.send(1999, "HandoffDecline", "ann") == "OPEN"
    assert table.send(5000, "HandoffOffer", handoff_id="h2", target_participant="bob") == "OPEN"
    assert (table.send(9000, "Commitment"), table.accepted_at()) == ("RESOLVED", [6000])


@pytest.mark.parametrize(
    ("pauses", "deadline"), [([(1500, 4500)], 5000), ([(1100, 1200), (2050, 3050)], 3100), ([(2000, 4000)], 2000)]
)
def test_time_spent_suspended_does_not_count(pauses, deadline):
    table = Clocked(PATIENCE)
    table.send(1000, "HandoffOffer")
    for pause in pauses:
        table.pause(*pause)
    assert table.accepted_at() == []
    assert (table.send(9000, "Commitment"), table.accepted_at()) == ("RESOLVED", [deadline])
