"""WhatIfReplay: would another policy have accepted what a session recorded?"""

import json
import os
import random

import grpc
import pytest

from tests.runtime.client import DECISION, PANEL, failure, new_id, outcome, state_name
from tests.runtime.moves import MOVES, MULTI_ROUND, move
from tests.runtime.test_differential import random_messages, random_policy

UNANIMOUS = {"voting": {"algorithm": "unanimous"}}


def what_if(runtime, session, rules, token="lead", **fields):
    usual = {"policy_id": "candidate", "mode": DECISION, "schema_version": 3, "rules": json.dumps(rules)}
    return runtime.call("WhatIfReplay", token, session_id=session, candidate=usual | fields)


def verdicts(report):
    return [
        entry.candidate.error_code or (state_name(entry.candidate.state) if entry.candidate.state else "NOT_OPEN")
        for entry in report.entries
    ]


def test_a_stricter_policy_is_shown_refusing_the_recorded_commitment(launch):
    runtime = launch(MACP_COMPACT_TERMINAL_LOGS="0")
    session = runtime.start(policy_version="policy.std.majority")
    runtime.send(session, "Proposal")
    assert [runtime.control(verb, session) for verb in ("Suspend", "Resume")] == ["SUSPENDED", "OPEN"]
    runtime.send(session, "Vote", "ann")
    runtime.send(session, "Commitment", header={"message_id": "last"}, policy_version="policy.std.majority")

    same = what_if(runtime, session, {}, policy_id="policy.std.mine")
    assert not same.HasField("first_divergence") and same.candidate == same.recorded
    assert (same.recorded.resolved_by_history_index, same.recorded.resolved_by_message_id) == (3, "last")
    assert same.recorded.resolution and same.recorded_policy_id == "policy.std.majority"

    strict = what_if(runtime, session, UNANIMOUS, "ann")
    assert verdicts(strict) == ["OPEN", "OPEN", "OPEN", "POLICY_DENIED"]
    assert (strict.first_divergence, state_name(strict.candidate.state), strict.candidate.resolution) == (
        3,
        "OPEN",
        b"",
    )
    (denial,) = strict.denials
    assert (denial.history_index, denial.message_id, denial.details) == (3, "last", strict.entries[3].candidate.details)
    assert json.loads(denial.details)["denials"]

    elsewhere = what_if(runtime, session, {"commitment": {"authority": "designated_role", "designated_roles": ["ann"]}})
    assert (verdicts(elsewhere)[3], list(elsewhere.denials)) == ("FORBIDDEN", [])
    assert state_name(runtime.session(session).state) == "RESOLVED"


def test_an_unresolved_session_is_replayed_up_to_its_present_state(runtime):
    session = runtime.start()
    runtime.send(session, "Proposal")
    runtime.control("Suspend", session)
    report = what_if(runtime, session, UNANIMOUS)
    assert verdicts(report) == ["OPEN", "OPEN"]
    assert (state_name(report.recorded.state), state_name(report.candidate.state)) == ("SUSPENDED", "SUSPENDED")
    assert (report.recorded_policy_id, report.candidate_policy_id) == ("policy.default", "candidate")


def test_a_candidate_must_be_valid_and_for_the_sessions_mode(runtime):
    session, invalid = runtime.start(), ("INVALID_ARGUMENT", "INVALID_POLICY_DEFINITION")
    assert failure(lambda: what_if(runtime, session, {"votng": {}})) == invalid
    assert failure(lambda: what_if(runtime, session, {}, schema_version=0)) == invalid
    assert failure(lambda: what_if(runtime, session, {}, mode="macp.mode.task.v1")) == invalid
    assert failure(lambda: runtime.call("WhatIfReplay", session_id=session)) == ("INVALID_ARGUMENT", "INVALID_REQUEST")
    assert failure(lambda: what_if(runtime, new_id(), {})) == ("NOT_FOUND", "SESSION_NOT_FOUND")
    assert failure(lambda: what_if(runtime, session, {}, "eve")) == ("PERMISSION_DENIED", "FORBIDDEN")


def test_a_compacted_session_cannot_be_replayed(launch):
    runtime = launch()
    session = runtime.start()
    runtime.resolve(session)
    assert failure(lambda: what_if(runtime, session, {})) == ("FAILED_PRECONDITION", "HISTORY_UNAVAILABLE")


@pytest.mark.parametrize("mode", MOVES)
def test_both_runtimes_replay_random_sessions_alike(launch_kind, mode):
    def replayed(runtime, seed, session):
        rng = random.Random(seed)
        # The default policy has no implicit accept, whose timing would differ.
        assert outcome(runtime.submit(move(mode, session, "SessionStart", header={"message_id": "start"}))) == "OPEN"
        for number, message in enumerate(random_messages(rng, mode, session, PANEL)):
            message.message_id = f"m{number}"
            runtime.submit(message)
        try:
            report = what_if(runtime, session, **random_policy(rng, mode))
        except grpc.RpcError as error:
            return error.code()
        for part in (*report.denials, *(entry.candidate for entry in report.entries)):
            # The wording differs.
            part.details = repr(
                [denial["code"] for denial in json.loads(part.details or "{}").get("denials", ())]
            ).encode()
        return report

    embedded, real = (launch_kind(kind, MACP_MEMORY_ONLY="1") for kind in ("embedded", "real"))
    diverged = 0
    for seed in range(int(os.environ.get("MOOT_SEQUENCES", "400")) // 8):
        session = new_id()
        expected = replayed(real, seed, session)
        assert replayed(embedded, seed, session) == expected, f"seed {seed}"
        diverged += not isinstance(expected, grpc.StatusCode) and expected.HasField("first_divergence")
    assert bool(diverged) == (mode != MULTI_ROUND)  # That mode consults no policy.
