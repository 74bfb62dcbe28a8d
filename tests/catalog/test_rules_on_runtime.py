"""The catalog calls a policy's rules an error exactly where the Rust runtime refuses them."""

import json
import random
import re
import subprocess

from moot_catalog.loader import Loader
from tests.support.parts import real_runtime

NUMBERS = [0, 1, 2, 1.0, 0.49, 0.5, 0.51, 0.67, 2.5, 100, 101, -1, 2**32 - 1, 2**32]
SWITCH = [True, False]
JUNK = [None, "1", "other", True, 1, [], [1], {}, {"deny": None}]
COMMITMENT = {
    "authority": ["initiator_only", "any_participant", "designated_role", "designated_roles"],
    "designated_roles": [[], ["a"], ["a", "b"]],
}
RULES = {
    "macp.mode.decision.v1": {
        "voting": {
            "algorithm": ["none", "majority", "supermajority", "unanimous", "weighted", "plurality"],
            "threshold": [0, 0.49, 0.5, 0.51, 0.67, 1, 1.0, 1.01],
            "quorum": {"type": ["count", "percentage", "n_of_m"], "value": NUMBERS},
            "weights": [{}, {"a": 1}, {"a": 0.5, "b": 2}, {"a": 0}, {"_note": "x"}],
        },
        "objection_handling": {
            "critical_severity_vetoes": SWITCH,
            "veto_threshold": NUMBERS,
            "critical_objection_action": ["deny", "finalize_decline", "hold"],
        },
        "evaluation": {"required_before_voting": SWITCH, "minimum_confidence": NUMBERS},
        "commitment": COMMITMENT | {"require_vote_quorum": SWITCH, "allow_decline_over_approval": SWITCH},
    },
    "macp.mode.proposal.v1": {
        "acceptance": {"criterion": ["all_parties", "counterparty", "initiator"]},
        "counter_proposal": {"max_rounds": NUMBERS},
        "rejection": {"terminal_on_any_reject": SWITCH},
    },
    "macp.mode.task.v1": {
        "assignment": {"allow_reassignment_on_reject": SWITCH},
        "completion": {"require_output": SWITCH},
    },
    "macp.mode.handoff.v1": {"acceptance": {"implicit_accept_timeout_ms": NUMBERS}},
    "macp.mode.quorum.v1": {
        "threshold": {"type": ["n_of_m", "percentage", "count", "weighted"], "value": NUMBERS},
        "abstention": {"counts_toward_quorum": SWITCH, "interpretation": ["neutral", "implicit_reject", "ignored"]},
    },
}
MODES = [*RULES, "*", "ext.multi_round.v1"]


def draw(rng, choices):
    if isinstance(choices, list):
        return rng.choice(choices)
    drawn = {
        key: rng.choice(JUNK) if rng.random() < 0.04 else draw(rng, below)
        for key, below in choices.items()
        if rng.random() < 0.55
    }
    if rng.random() < 0.08:
        drawn[rng.choice(["_note", "$comment", "x-note", "unknown"])] = rng.choice(JUNK)
    return drawn


def test_errors_are_the_runtimes_refusals(packs, tmp_path):
    [binary] = real_runtime(tmp_path).command
    rng, policies = random.Random(12), {}
    for number in range(2500):
        mode = rng.choice(MODES)
        source = RULES[mode] if mode in RULES and rng.random() < 0.85 else rng.choice(list(RULES.values()))
        rules = draw(rng, {"commitment": COMMITMENT} | source)
        policies[number] = {"policy_id": f"p{number}", "mode": mode, "schema_version": 3, "rules": rules}
        packs.write(f"p/policies/{number}.json", json.dumps(policies[number] | {"description": ""}))

    env = {"MACP_POLICIES_DRY_RUN": "1", "MACP_POLICIES_DIR": str(packs.root / "p/policies")}
    said = subprocess.run([binary], env=env, cwd=tmp_path, capture_output=True, text=True, timeout=60).stdout
    verdicts = {int(number): word for word, number in re.findall(r"^(OK|REJECTED) .*?/(\d+)\.json", said, re.MULTILINE)}
    problems = Loader(packs.root, packs.built_ins).load().problems
    errors = {int(re.search(r"\d+", each.path)[0]) for each in problems if each.severity == "error"}
    refused = {number for number, word in verdicts.items() if word == "REJECTED"}

    assert verdicts.keys() == policies.keys()
    assert [(verdicts[number], policies[number]) for number in refused ^ errors] == []
    assert len({(policies[number]["mode"], word) for number, word in verdicts.items()}) == 2 * len(MODES)
