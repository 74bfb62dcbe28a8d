"""Random policies and messages get the same answers from both runtimes. MOOT_SEQUENCES sets how many are tried."""

import os
import random

from tests.runtime.client import PANEL, denials, envelope, new_id, outcome


def some(rng, **choices):
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.7}


def random_rules(rng):
    flag = [True, False]
    return {
        "voting": some(
            rng,
            algorithm=["none", "majority", "supermajority", "unanimous", "weighted", "plurality"],
            threshold=[0.3, 0.5, 0.6, 2 / 3, 0.67, 0.75, 1],
            quorum=[{"value": 2}, {"value": 2.5}, {"type": "percentage", "value": 75}],
            weights=[{"ann": 0.1, "bob": 0.2, "cat": 0.3}, {"lead": 3, "ann": 1}],
        ),
        "objection_handling": some(
            rng,
            critical_severity_vetoes=flag,
            veto_threshold=[1, 2],
            critical_objection_action=["deny", "hold", "finalize_decline"],
        ),
        "evaluation": some(rng, required_before_voting=flag, minimum_confidence=[0, 0.5, 0.9]),
        "commitment": some(
            rng,
            authority=["initiator_only", "any_participant", "designated_role"],
            designated_roles=[["lead"], ["eve", "ann"]],
            require_vote_quorum=flag,
            allow_decline_over_approval=flag,
        ),
    }


def random_messages(rng, session):
    """Mostly in a sensible order, so that sequences get as far as the policy."""
    kinds = ["Proposal", *rng.choices(["Proposal", "Evaluation", "Objection"], k=rng.randrange(5))]
    kinds += ["Vote"] * rng.randrange(8) + ["Commitment"] * 3
    for planned in kinds:
        kind = planned if rng.random() < 0.9 else rng.choice(kinds)
        fields = {
            "Proposal": {},
            "Evaluation": some(rng, recommendation=["REVIEW", "BLOCK", "REJECT", "ok"], confidence=[0, 0.5, 1, 1.1]),
            "Objection": some(rng, severity=["critical", "critical", "high", ""]),
            "Vote": some(rng, vote=["APPROVE", "REJECT", "REJECT", "ABSTAIN", "approve"]),
            "Commitment": {"outcome_positive": rng.random() < 0.5},
        }[kind]
        if kind != "Commitment" and rng.random() < 0.15:
            fields["proposal_id"] = "p2"
        sender = "lead" if kind == "Commitment" and rng.random() < 0.7 else rng.choice([*PANEL * 3, "eve"])
        header = rng.choice([{}] * 30 + [{"message_id": "again"}, {"message_type": "Shout"}, {"payload": b"\xff"}])
        yield envelope(session, kind, sender, header, **fields)


def play(runtime, seed):
    rng, session = random.Random(seed), new_id()
    registered = runtime.register(random_rules(rng), policy_id=session, schema_version=rng.choice([1, 2, 3])).ok
    participants = rng.choice([PANEL, PANEL, PANEL[1:], PANEL[:2]])
    start = envelope(session, "SessionStart", participants=participants, policy_version=session if registered else "")
    acks = [runtime.submit(message) for message in (start, *random_messages(rng, session))]
    return registered, [(outcome(ack), ack.duplicate, denials(ack)) for ack in acks]


def test_both_runtimes_answer_alike(launch_kind):
    embedded, real = launch_kind("embedded"), launch_kind("real", MACP_MEMORY_ONLY="1")
    reasons = set()
    for seed in range(int(os.environ.get("MOOT_SEQUENCES", "150"))):
        expected = play(real, seed)
        assert play(embedded, seed) == expected, f"seed {seed}"
        reasons |= {denial[0] for _, _, found in expected[1] for denial in found}
    assert reasons == {
        "confidence_below_minimum",
        "decline_not_backed",
        "decline_over_approval",
        "evaluation_required",
        "no_votes",
        "quorum_not_met",
        "threshold_not_met",
        "veto",
        "veto_hold",
    }
