"""Random policies and messages get the same answers from both runtimes.

MOOT_SEQUENCES sets how many are tried, shared among the modes. `pytest -s` shows how far they got.
"""

import math
import os
import random
import time
from collections import Counter

import pytest

from tests.runtime.client import DECISION, PANEL, denials, new_id, outcome
from tests.runtime.moves import HANDOFF, MOVES, MULTI_ROUND, PROPOSAL, QUORUM, TASK, move

FLAG = [True, False]
JUNK = [None, -1, 0, 1.0, 2.5, 101, 2**63, 2**64, True, "", "count", [], {}]
DENIALS = {
    DECISION: {
        "confidence_below_minimum",
        "decline_not_backed",
        "decline_over_approval",
        "evaluation_required",
        "no_votes",
        "quorum_not_met",
        "threshold_not_met",
        "veto",
        "veto_hold",
    },
    TASK: {"output_required", "reassignment_not_allowed"},
    QUORUM: {"threshold_not_met"},
}
FIELDS = {
    DECISION: {
        "Evaluation": {"recommendation": ["REVIEW", "BLOCK", "REJECT", "ok"], "confidence": [0, 0.5, 1, 1.1]},
        "Objection": {"severity": ["critical", "critical", "high", ""]},
        "Vote": {"vote": ["APPROVE", "REJECT", "REJECT", "ABSTAIN", "approve"]},
    },
    PROPOSAL: {"Reject": {"terminal": FLAG}},
    TASK: {"TaskUpdate": {"progress": [0, 0.5, 7, -1] * 4 + [math.inf]}, "TaskComplete": {"output": [b"", b"42"]}},
    QUORUM: {"ApprovalRequest": {"required_approvals": [1, 2, 3] * 3 + [0, 4, 5]}},
}
CONTRIBUTIONS = [b'{"value": "5", "why": 1}', b'["5"]', b'{"value": 5}', b"\n\x015\x10\x01", b'\n\r{"value":"5"}']


def some(rng, **choices):
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.7}


def mode_rules(rng, mode):
    return {
        DECISION: {
            "voting": some(
                rng,
                algorithm=["none", "majority", "supermajority", "unanimous", "weighted", "plurality"],
                threshold=[0.3, 0.5, 0.6, 2 / 3, 0.67, 0.75, 1],
                quorum=[{"value": 2}, {"value": 2.5}, {"type": "percentage", "value": 75}],
                weights=[{"ann": 0.1, "bob": 0.2, "cat": 0.3}, {"lead": 3, "ann": 1}],
            ),
            "objection_handling": some(
                rng,
                critical_severity_vetoes=FLAG,
                veto_threshold=[1, 2],
                critical_objection_action=["deny", "hold", "finalize_decline"],
            ),
            "evaluation": some(rng, required_before_voting=FLAG, minimum_confidence=[0, 0.5, 0.9]),
        },
        PROPOSAL: {
            "acceptance": some(rng, criterion=["all_parties", "counterparty", "initiator"]),
            "counter_proposal": some(rng, max_rounds=[0, 1, 2]),
            "rejection": some(rng, terminal_on_any_reject=FLAG),
        },
        TASK: {
            "assignment": some(rng, allow_reassignment_on_reject=FLAG),
            "completion": some(rng, require_output=[True, *FLAG]),
        },
        HANDOFF: {"acceptance": some(rng, implicit_accept_timeout_ms=[0, 1, 1, 3_600_000, 2**64 - 1])},
        QUORUM: {
            "threshold": rng.choice(
                [
                    some(rng, type=["n_of_m", "count"], value=[1, 2, 3.0, 5, 1e30]),
                    {"type": "percentage", **some(rng, value=[1, 34, 50, 51, 67, 100])},
                ]
            ),
            "abstention": some(
                rng, counts_toward_quorum=FLAG, interpretation=["neutral", "implicit_reject", "ignored"]
            ),
        },
        MULTI_ROUND: {},
    }[mode]


def random_policy(rng, mode):
    scope = rng.choice([mode] * 5 + ["*"])
    rules = mode_rules(rng, mode)
    rules["commitment"] = some(
        rng,
        authority=["initiator_only", "any_participant", "designated_role"],
        designated_roles=[["lead"], ["eve", "ann"], ["ann", "lead"]],
    )
    if mode == DECISION:
        rules["commitment"] |= some(rng, require_vote_quorum=FLAG, allow_decline_over_approval=FLAG)
    # In an extension mode the real runtime registers any rules, and the embedded one only those that it knows.
    if scope != MULTI_ROUND:
        if rng.random() < (0.7 if scope == "*" else 0.05):
            rules = mode_rules(rng, rng.choice(list(MOVES))) | rules
        if rng.random() < 0.15 and (section := rng.choice(list(rules.values()))):
            section[rng.choice(list(section))] = rng.choice(JUNK)
    return {"rules": rules, "mode": scope, "schema_version": rng.choice([1, 2, 3])}


def plan(rng, mode, panel):
    """Messages in a sensible order, as type, sender and fields, so that sequences get as far as the policy."""
    others = [name for name in rng.sample(panel, len(panel)) if name != "lead"]

    def several(kinds, most, senders=panel, **fields):
        return [(kind, rng.choice(senders), fields) for kind in rng.choices(kinds, k=rng.randint(0, most))]

    if mode == DECISION:
        yield "Proposal", rng.choice(panel), {}
        yield from several(["Proposal", "Evaluation", "Objection"], 4) + several(["Vote"], 7)
    elif mode == PROPOSAL:
        for number in range(1, rng.randint(2, 5)):
            author, latest = rng.choice(panel), {"proposal_id": f"p{number}"}
            yield "CounterProposal" if number > 1 else "Proposal", author, latest
            yield from (("Accept", name, latest) for name in panel if rng.random() < 0.7)
            yield from several(["Reject", "Accept"], 1) + several(["Withdraw", "Accept"], 1, [author], **latest)
    elif mode == TASK:
        yield "TaskRequest", "lead", {"requested_assignee": rng.choice(["", "", others[0]])}
        for name in others:
            yield rng.choice(["TaskAccept"] * 4 + ["TaskReject"]), name, {}
            yield from several(["TaskUpdate"] * 3 + ["TaskReject"], 3, [name])
            yield rng.choice(["TaskComplete", "TaskComplete", "TaskFail"]), name, {}
            yield from several(["TaskUpdate", "TaskReject", "TaskComplete"], 1, [name])
    elif mode == HANDOFF:
        for number, name in enumerate(others, 1):
            offer = {"handoff_id": f"h{number}"}
            yield "HandoffOffer", "lead", offer | {"target_participant": name}
            yield from several(["HandoffContext"], 3, ["lead"], **offer)
            yield from several(["HandoffAccept", "HandoffDecline", "HandoffDecline"], 2, [name], **offer)
    elif mode == QUORUM:
        yield "ApprovalRequest", "lead", {}
        yield from ((rng.choice(["Approve", "Approve", "Reject", "Abstain"]), name, {}) for name in panel)
    else:
        yield from (("Contribute", name, {"value": rng.choice("555558")}) for name in panel * 2)


def slip(rng, mode, kind):
    """One payload field with a value that is probably wrong."""
    if kind == "Commitment":
        return some(rng, action=["it.declined", "it.approved"], policy_version=["policy.default"])
    field = rng.choice(MOVES[mode][kind][0].DESCRIPTOR.fields)
    values = {field.TYPE_STRING: ["", " ", "p2", "p2", "h2", "ann", "lead", "eve"], field.TYPE_BOOL: FLAG}
    return {field.name: rng.choice(values[field.type])} if field.type in values and field.name != "tags" else {}


def random_messages(rng, mode, session, panel):
    headers = [{"message_id": "again"}, {"message_id": "implicit-accept:h1"}, {"message_type": "Shout"}]
    headers += [{"payload": b"\xff"}, {"payload": b""}]
    if mode == MULTI_ROUND:
        headers += [{"payload": payload} for payload in CONTRIBUTIONS]
    script = [*plan(rng, mode, panel), *[("Commitment", rng.choice(["lead", "lead", "ann"]), {}) for _ in range(3)]]
    for _ in range(rng.randrange(4)):
        script.insert(rng.randrange(len(script)), rng.choice(script))
    for kind, sender, planned in script:
        fields = planned | some(rng, **FIELDS.get(mode, {}).get(kind, {}))
        if kind == "Commitment":
            fields["outcome_positive"] = rng.random() < 0.6
        if rng.random() < 0.12:
            fields |= slip(rng, mode, kind)
        header = rng.choice(headers) if rng.random() < 0.015 * len(headers) else {}
        sent_by = rng.choice([*PANEL, "eve"]) if rng.random() < 0.1 else sender
        message = move(mode, session, kind, sent_by, header, **fields)
        if rng.random() < 0.02:
            message.payload += bytes([rng.randint(1, 12) << 3, 1])  # An integer field: unknown, or of the wrong type.
        yield message


def implicit_accepts(runtime, session):
    responses, found = runtime.stream(subscribe_session_id=session).responses, []
    for place, response in enumerate(responses):
        if response.envelope.message_id.startswith("implicit-accept:"):
            found.append((place, response.envelope.sender, response.envelope.payload))
        if response.envelope.message_type == "Commitment":
            break
    responses.cancel()
    return found


def play(runtime, mode, seed):
    rng, session = random.Random(seed), new_id()
    registered = runtime.register(policy_id=session, **random_policy(rng, mode)).ok
    panel = rng.choice([PANEL] * 4 + [PANEL[:2]] * 2 + [PANEL[:3], PANEL[1:]])
    start = move(mode, session, "SessionStart", participants=panel, policy_version=session if registered else "")
    answers = []
    for message in (start, *random_messages(rng, mode, session, panel)):
        ack = runtime.submit(message)
        answers.append((message.message_type, outcome(ack), ack.duplicate, denials(ack)))
        if message.message_type == "HandoffOffer":
            time.sleep(0.002)  # A timeout of 1 ms has then passed on both runtimes, however fast they are.
    resolved = any(answer[1] == "RESOLVED" for answer in answers)
    return registered, answers, implicit_accepts(runtime, session) if resolved and mode == HANDOFF else []


@pytest.mark.parametrize("mode", MOVES)
def test_both_runtimes_answer_alike(launch_kind, mode):
    embedded, real = (launch_kind(kind, MACP_MEMORY_ONLY="1") for kind in ("embedded", "real"))
    # Decision mode has the most rules, so it takes three shares of eight.
    count = math.ceil(int(os.environ.get("MOOT_SEQUENCES", "400")) / 8) * (3 if mode == DECISION else 1)
    accepted, reasons, reached = Counter(), Counter(), Counter()
    for seed in range(count):
        registered, answers, implicit = expected = play(real, mode, seed)
        assert play(embedded, mode, seed) == expected, f"seed {seed}"
        taken = [kind for kind, answer, duplicate, _ in answers if answer in ("OPEN", "RESOLVED") and not duplicate]
        accepted.update(taken)
        reasons.update(denial[0] for *_, found in answers for denial in found)
        reached.update(messages=len(answers), registered=registered, deep=len(taken) >= 5, implicit=len(implicit))
    print(f"\n{mode}: {count} sequences, {dict(reached)}, accepted {dict(accepted)}, denied {dict(reasons)}")
    assert accepted.keys() == {"SessionStart", *MOVES[mode], "Commitment"}
    assert reasons.keys() == DENIALS.get(mode, set())
    assert min(accepted["Commitment"], reached["deep"], reached["registered"]) >= count / 4
    assert bool(reached["implicit"]) == (mode == HANDOFF)
