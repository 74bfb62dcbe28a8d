"""The policy registry, and Decision mode under policies, on both runtimes."""

import json
import math

from tests.runtime.client import DECISION, denials, envelope, failure, outcome
from tests.runtime.moves import HANDOFF, PROPOSAL, QUORUM, TASK

STANDARD_MAJORITY = {
    "voting": {"algorithm": "majority", "quorum": {"value": 1}},
    "commitment": {"require_vote_quorum": True},
}


def test_registration_refuses_rules_that_make_no_sense(runtime):
    for rules, fields in [
        ([], {}),
        ({}, {"schema_version": 0}),
        ({}, {"schema_version": 4}),
        ({}, {"policy_id": " "}),
        ({}, {"policy_id": "policy.default"}),
        ({}, {"policy_id": "policy.std.mine"}),
        ({}, {"policy_id": "policy.std.majority"}),
        ({"votng": {}}, {}),
        ({"votng": {}}, {"mode": "*"}),
        ({"x-acme.audit": {}}, {}),
        ({"voting": None}, {}),
        ({"voting": []}, {}),
        ({"voting": {"quorum": {"kind": "count"}}}, {}),
        ({"voting": {"quorum": {"type": "n_of_m"}}}, {}),
        ({"voting": {"quorum": {"value": -1}}}, {}),
        ({"voting": {"algorithm": "dice"}}, {}),
        ({"voting": {"algorithm": "weighted"}}, {}),
        ({"voting": {"algorithm": "supermajority"}}, {}),
        ({"voting": {"algorithm": "majority", "threshold": 0.4}}, {}),
        ({"voting": {"threshold": 0}}, {}),
        ({"voting": {"threshold": True}}, {}),
        ({"voting": {"weights": {}}}, {}),
        ({"voting": {"weights": {"ann": 0}}}, {}),
        ({"objection_handling": {"veto_threshold": 0}}, {}),
        ({"objection_handling": {"veto_threshold": 1.0}}, {}),
        ({"evaluation": {"minimum_confidence": 60}}, {}),
        ({"commitment": {"authority": "designated_roles", "designated_roles": ["ann"]}}, {}),
        ({"commitment": {"authority": "designated_role"}}, {}),
        ({"commitment": {"require_vote_quorum": True}}, {"mode": TASK}),
        ({"completion": {"require_output": 1}}, {"mode": TASK}),
        ({"acceptance": {"criterion": "most"}}, {"mode": PROPOSAL}),
        ({"acceptance": {"criterion": "most"}}, {"mode": "*"}),
        ({"acceptance": {"implicit_accept_timeout_ms": 5}}, {"mode": PROPOSAL}),
        ({"counter_proposal": {"max_rounds": -1}}, {"mode": PROPOSAL}),
        ({"counter_proposal": {"max_rounds": 2.0}}, {"mode": PROPOSAL}),
        ({"acceptance": {"implicit_accept_timeout_ms": 2**64}}, {"mode": HANDOFF}),
        ({"threshold": {"value": 0}}, {"mode": QUORUM}),
        ({"threshold": {"value": 1.5}}, {"mode": QUORUM}),
        ({"threshold": {"type": "percentage", "value": 101}}, {"mode": QUORUM}),
        ({"threshold": {"type": "weighted", "value": 1}}, {"mode": QUORUM}),
        ({"abstention": {"interpretation": "approve"}}, {"mode": QUORUM}),
    ]:
        reply = runtime.register(rules, **fields)
        assert not reply.ok and reply.error.startswith("INVALID_POLICY_DEFINITION: "), (rules, fields)


def test_a_policy_is_registered_once_read_back_watched_and_removed(launch):
    runtime = launch()
    watched = runtime.watch("WatchPolicies")
    built_in = ["policy.default", "policy.std.majority", "policy.std.supermajority", "policy.std.unanimous"]
    assert [entry.policy_id for entry in next(watched).descriptors] == built_in
    rules = {"voting": {"_why": "ties pass", "algorithm": "majority"}, "$comment": "é"}
    assert runtime.register(rules, policy_id="mine+1", registered_at_unix_ms=5).ok
    assert [entry.policy_id for entry in next(watched).descriptors] == ["mine+1", *built_in]
    assert runtime.register(rules, policy_id="mine+1").error == "policy 'mine+1' is already registered"
    restated = runtime.register(STANDARD_MAJORITY, policy_id="policy.std.majority", schema_version=1)
    assert restated.error == "policy 'policy.std.majority' is already registered"
    stored = runtime.call("GetPolicy", policy_id="mine+1").policy_descriptor
    assert (json.loads(stored.rules), stored.schema_version, stored.registered_at_unix_ms) == (rules, 3, 0)
    for_tasks = runtime.call("ListPolicies", mode="macp.mode.task.v1").descriptors
    assert [entry.policy_id for entry in for_tasks] == ["policy.default"]
    removals = ["policy.default", "policy.std.majority", "mine+1", "mine+1"]
    assert [runtime.call("UnregisterPolicy", policy_id=name).ok for name in removals] == [False, False, True, False]
    assert failure(lambda: runtime.call("GetPolicy", policy_id="mine+1")) == ("NOT_FOUND", "UNKNOWN_POLICY_VERSION")


def test_a_policies_folder_makes_the_registry_read_only(launch, tmp_path):
    folder = tmp_path / "policies"
    folder.mkdir()
    policy = {"policy_id": "filed", "mode": DECISION, "description": "", "schema_version": 3, "rules": {}}
    (folder / "filed.json").write_text(json.dumps(policy))
    runtime = launch(MACP_POLICIES_DIR=str(folder))
    assert runtime.session(runtime.start(policy_version="filed")).policy_version == "filed"
    assert failure(lambda: runtime.register({})) == ("FAILED_PRECONDITION", "REGISTRY_READ_ONLY")


def test_a_session_keeps_its_policy_and_a_denial_gives_every_reason(runtime):
    policy = runtime.policy(
        {
            "voting": {"algorithm": "majority", "quorum": {"type": "percentage", "value": 50}},
            "objection_handling": {"critical_severity_vetoes": True, "critical_objection_action": "finalize_decline"},
            "evaluation": {"required_before_voting": True},
            "commitment": {"require_vote_quorum": True},
        }
    )
    session = runtime.start(policy_version=policy)
    assert runtime.call("UnregisterPolicy", policy_id=policy).ok
    runtime.send(session, "Proposal")
    runtime.send(session, "Objection", "cat")
    runtime.send(session, "Vote", "ann", vote="REJECT")
    ack = runtime.submit(envelope(session, "Commitment"))
    assert outcome(ack) == "POLICY_DENIED"
    assert denials(ack) == [("evaluation_required",), ("veto", "cat"), ("quorum_not_met",), ("threshold_not_met",)]
    assert runtime.send(session, "Commitment", outcome_positive=False) == "RESOLVED"


def test_the_first_vote_silences_a_late_veto(runtime):
    session = runtime.start()
    runtime.send(session, "Proposal")
    assert runtime.send(session, "Vote", "ann", vote="approve") == "INVALID_ENVELOPE"
    assert runtime.send(session, "Vote", "ann") == "OPEN"
    assert {runtime.send(session, kind, "ann") for kind in ("Evaluation", "Objection", "Vote")} == {"INVALID_ENVELOPE"}


def test_a_confidence_of_nan_is_accepted_and_spoils_the_session(runtime):
    session = runtime.start()
    runtime.send(session, "Proposal")
    assert runtime.send(session, "Evaluation", confidence=math.nan) == "OPEN"
    assert {runtime.send(session, kind) for kind in ("Vote", "Commitment")} == {"INVALID_ENVELOPE"}
