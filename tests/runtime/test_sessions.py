"""What both runtimes do in any mode."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from grpc_health.v1 import health_pb2, health_pb2_grpc
from macp.v1.core_pb2 import SessionLifecycleEvent

from tests.runtime.client import DECISION, PANEL, envelope, failure, new_id, now_ms, outcome, state_name
from tests.support.waiting import until


def test_discovery_and_health_need_no_token(runtime):
    reply = runtime.call("Initialize", "", supported_protocol_versions=["0.1", "1.0"])
    assert reply.selected_protocol_version == "1.0"
    assert DECISION in reply.supported_modes
    assert reply.capabilities.policy_registry.what_if_replay and reply.capabilities.manifest.get_manifest
    mode = runtime.call("ListModes", "").modes[0]
    assert mode.message_types == ["SessionStart", "Proposal", "Evaluation", "Objection", "Vote", "Commitment"]
    for service in ("", "macp.v1.MACPRuntimeService"):
        health = health_pb2_grpc.HealthStub(runtime.channel).Check(health_pb2.HealthCheckRequest(service=service))
        assert health.status == health.SERVING


def test_initialize_refuses_other_versions(runtime):
    assert failure(lambda: runtime.call("Initialize")) == ("INVALID_ARGUMENT", "INVALID_REQUEST")
    refused = failure(lambda: runtime.call("Initialize", supported_protocol_versions=["2.0"]))
    assert refused == ("INVALID_ARGUMENT", "UNSUPPORTED_PROTOCOL_VERSION")


def test_a_bad_session_start_is_refused_and_takes_no_id(runtime):
    session = new_id()
    for fields, code in [
        ({"header": {"macp_version": "1.1"}}, "UNSUPPORTED_PROTOCOL_VERSION"),
        ({"header": {"message_id": ""}}, "INVALID_ENVELOPE"),
        ({"header": {"mode": " "}}, "INVALID_ENVELOPE"),
        ({"header": {"mode": "macp.mode.dance.v1"}}, "MODE_NOT_SUPPORTED"),
        ({"header": {"payload": b""}}, "INVALID_ENVELOPE"),
        ({"header": {"payload": b"\xff\xff"}}, "INVALID_ENVELOPE"),
        ({"token": ""}, "UNAUTHENTICATED"),
        ({"sender": "ann", "token": "lead"}, "UNAUTHENTICATED"),
        ({"ttl_ms": 0}, "INVALID_ENVELOPE"),
        ({"ttl_ms": 86_400_001}, "INVALID_ENVELOPE"),
        ({"mode_version": "2.0.0"}, "INVALID_ENVELOPE"),
        ({"configuration_version": " "}, "INVALID_ENVELOPE"),
        ({"participants": ["zed", " zed"]}, "INVALID_ENVELOPE"),
        ({"participants": [""]}, "INVALID_ENVELOPE"),
        ({"participants": [str(n) for n in range(1001)]}, "INVALID_ENVELOPE"),
        ({"max_suspend_ms": -1}, "INVALID_ENVELOPE"),
        ({"policy_version": "policy.missing"}, "UNKNOWN_POLICY_VERSION"),
        (
            {"policy_version": "policy.std.majority", "header": {"mode": "macp.mode.task.v1"}},
            "INVALID_POLICY_DEFINITION",
        ),
    ]:
        assert runtime.send(session, "SessionStart", **fields) == code, fields
    assert runtime.send(session, "SessionStart", ttl_ms=86_400_000, header={"timestamp_unix_ms": 2**63 - 1}) == "OPEN"
    assert runtime.session(session).expires_at_unix_ms == 2**63 - 1


def test_session_ids_must_look_unguessable(runtime):
    named = str(uuid.uuid5(uuid.NAMESPACE_DNS, "example.com"))
    for bad in (named, new_id().upper(), "a" * 21, "a" * 129, "a" * 22 + ".", "a" * 22 + "\n"):
        assert runtime.send(bad, "SessionStart") == "INVALID_SESSION_ID", bad
    for good in ("0190a5c0-0000-7" + new_id()[15:], uuid.uuid4().hex[:22], "----" + uuid.uuid4().hex):
        assert runtime.send(good, "SessionStart") == "OPEN", good


def test_get_session_shows_the_terms_and_the_activity_to_members_only(runtime):
    born = now_ms() - 5000
    session = runtime.start(header={"timestamp_unix_ms": born}, context_id="ctx", extensions={"k": b"v"})
    runtime.send(session, "Proposal", "", token="ann")
    seen = runtime.session(session, "bob")
    assert (seen.initiator, tuple(seen.participants), seen.policy_version) == ("lead", PANEL, "policy.default")
    assert (seen.expires_at_unix_ms, seen.context_id, seen.extension_keys) == (born + 60_000, "ctx", ["k"])
    assert [(entry.participant_id, entry.message_count) for entry in seen.participant_activity] == [("ann", 1)]
    assert failure(lambda: runtime.session(session, "eve")) == ("PERMISSION_DENIED", "FORBIDDEN")
    assert failure(lambda: runtime.session(new_id())) == ("NOT_FOUND", "SESSION_NOT_FOUND")


def test_only_accepted_message_ids_count_as_duplicates(runtime):
    start = envelope(new_id(), "SessionStart")
    session, same_id = start.session_id, {"message_id": "m1"}
    assert [runtime.submit(start).duplicate for _ in range(2)] == [False, True]
    assert runtime.send(session, "SessionStart") == "SESSION_ALREADY_EXISTS"
    assert runtime.send(session, "Vote", header=same_id) == "INVALID_ENVELOPE"
    proposal = envelope(session, "Proposal", header=same_id)
    assert not runtime.submit(proposal).duplicate
    assert runtime.send(session, "Commitment") == "RESOLVED"
    again = runtime.submit(proposal)
    assert (again.duplicate, outcome(again)) == (True, "RESOLVED")
    assert runtime.send(session, "Vote") == "SESSION_NOT_OPEN"
    assert runtime.send(new_id(), "Vote") == "SESSION_NOT_FOUND"


def test_a_commitment_is_bound_to_the_sessions_versions(runtime):
    session = runtime.start()
    runtime.send(session, "Proposal")
    for fields in [
        {"mode_version": "1.0.1"},
        {"configuration_version": "c2"},
        {"policy_version": "policy.std.majority"},
        {"reason": " "},
        {"action": "loan.declined"},
        {"action": "loan.approved", "outcome_positive": False},
        {"supersedes": {"session_id": "earlier", "commitment_hash": "abc"}},
        {"header": {"mode": "macp.mode.task.v1"}},
    ]:
        assert runtime.send(session, "Commitment", **fields) == "INVALID_ENVELOPE", fields
    earlier = {"session_id": "earlier", "commitment_hash": "sha256:" + "0" * 64}
    assert runtime.send(session, "Commitment", policy_version="policy.default", supersedes=earlier) == "RESOLVED"


def test_a_designated_sender_commits_and_shares_control_with_the_initiator(runtime):
    policy = runtime.policy({"commitment": {"authority": "designated_role", "designated_roles": ["judge"]}})
    session = runtime.start(policy_version=policy)
    runtime.send(session, "Proposal")
    assert failure(lambda: runtime.control("Cancel", session, "ann")) == ("PERMISSION_DENIED", "FORBIDDEN")
    assert runtime.control("Suspend", session, "judge") == "SUSPENDED"
    assert runtime.control("Resume", session, "lead") == "OPEN"
    assert [runtime.send(session, "Commitment", sender) for sender in ("lead", "judge")] == ["FORBIDDEN", "RESOLVED"]
    assert runtime.control("Cancel", session) == "RESOLVED"


def test_only_the_initiator_cancels(runtime):
    session = runtime.start()
    for sender in ("ann", "eve"):
        assert failure(lambda s=sender: runtime.control("Cancel", session, s)) == ("PERMISSION_DENIED", "FORBIDDEN")
    assert failure(lambda: runtime.control("Cancel", new_id())) == ("NOT_FOUND", "SESSION_NOT_FOUND")
    assert runtime.control("Cancel", session) == "CANCELLED"
    assert runtime.send(session, "Proposal") == "SESSION_NOT_OPEN"


def changes(events, count, *sessions):
    ours = (item.event for item in events if item.event.session.session_id in sessions)
    names = [SessionLifecycleEvent.EventType.Name(event.event_type) for event in islice(ours, count)]
    return [name.removeprefix("EVENT_TYPE_") for name in names]


def test_suspend_resume_and_cancel_show_on_watch_sessions(runtime):
    session = runtime.start()
    events = runtime.watch("WatchSessions")
    assert changes(events, 1, session) == ["CREATED"]
    verbs = ("Resume", "Suspend", "Suspend")
    assert [runtime.control(verb, session) for verb in verbs] == ["SESSION_NOT_OPEN", "SUSPENDED", "SESSION_NOT_OPEN"]
    assert runtime.send(session, "Proposal") == "SESSION_NOT_OPEN"
    assert [runtime.control(verb, session) for verb in ("Resume", "Cancel", "Cancel")] == ["OPEN", *["CANCELLED"] * 2]
    runtime.resolve(second := runtime.start())
    assert changes(events, 5, session, second) == ["SUSPENDED", "RESUMED", "CANCELLED", "CREATED", "RESOLVED"]


def test_a_session_expires_after_its_time_to_live(runtime):
    session = runtime.start(ttl_ms=50)
    until(lambda: state_name(runtime.session(session).state) == "EXPIRED")
    assert runtime.send(session, "Proposal") == "SESSION_NOT_OPEN"


def test_a_session_expires_when_it_is_next_touched(launch):
    runtime = launch()
    session = runtime.start(header={"timestamp_unix_ms": now_ms() - 61_000})
    assert state_name(runtime.call("ListSessions").sessions[0].state) == "OPEN"
    assert runtime.send(session, "Proposal") == "SESSION_NOT_OPEN"
    assert state_name(runtime.call("ListSessions").sessions[0].state) == "EXPIRED"


def test_a_session_suspended_for_too_long_expires(runtime):
    session = runtime.start(max_suspend_ms=1)
    runtime.control("Suspend", session)
    until(lambda: state_name(runtime.session(session).state) == "EXPIRED")
    assert runtime.control("Resume", session) == "SESSION_NOT_OPEN"


def test_the_sweep_expires_and_then_forgets_sessions(launch):
    runtime = launch(MACP_CLEANUP_INTERVAL_SECS="1", MACP_SESSION_RETENTION_SECS="0")
    events = runtime.watch("WatchSessions")
    session = runtime.start(ttl_ms=1)
    # The real runtime may have forgotten the session by the time that it describes it.
    assert changes(events, 2, session, "") == ["CREATED", "EXPIRED"]
    until(lambda: not runtime.call("ListSessions").sessions)
    assert failure(lambda: runtime.session(session)) == ("NOT_FOUND", "SESSION_NOT_FOUND")


def test_sessions_are_listed_in_pages_by_id(launch):
    runtime = launch()
    ids = sorted(runtime.start() for _ in range(3))
    first = runtime.call("ListSessions", "eve", page_size=2)
    last = runtime.call("ListSessions", "eve", page_size=2, page_token=first.next_page_token)
    assert [entry.session_id for entry in (*first.sessions, *last.sessions)] == ids
    assert last.next_page_token == ""
    for bad in ({"page_size": -1}, {"page_token": "é!"}, {"page_token": "YWJj"}):
        assert failure(lambda bad=bad: runtime.call("ListSessions", **bad)) == ("INVALID_ARGUMENT", "INVALID_REQUEST")


def heard(signals, sent):
    """What a watcher hears, up to the last of these envelopes and leaving out other people's."""
    ours, found = {message.message_id for message in sent}, []
    while sent[-1] not in found:
        if (message := next(signals).envelope).message_id in ours:
            found.append(message)
    return found


def test_signals_and_progress_reach_watchers_and_leave_sessions_alone(runtime):
    session, signals = runtime.start(), runtime.watch("WatchSignals")
    refused = [
        envelope(session, "Signal"),
        envelope("", "Signal", signal_type=" "),
        envelope("", "Progress", header={"mode": DECISION}),
        envelope(session, "Progress", header={"mode": ""}),
        envelope("", "Progress", header={"payload": b"\xff"}),
    ]
    accepted = [envelope("", "Signal"), envelope("", "Progress"), envelope(session, "Progress")]
    assert {outcome(runtime.submit(message)) for message in refused} == {"INVALID_ENVELOPE"}
    assert {outcome(runtime.submit(message)) for message in accepted} == {"OPEN"}
    assert heard(signals, refused + accepted) == accepted
    runtime.send(session, "Proposal")
    stream = runtime.stream(subscribe_session_id=session)
    assert [stream.read(), stream.read()] == ["SessionStart", "Proposal"]


def test_anyone_hears_a_signal_with_its_senders_name_and_progress_needs_no_real_session(runtime):
    signals = runtime.watch("WatchSignals", "eve")
    progress = envelope(new_id(), "Progress", "")
    assert outcome(runtime.submit(progress, "ann")) == "OPEN"
    item = next(item for item in signals if item.envelope.message_id == progress.message_id)
    assert (item.envelope.sender, item.sender_authenticated) == ("ann", runtime.checks_tokens)


def test_watches_answer_before_they_have_anything_to_tell(launch):
    runtime = launch()
    for rpc in ("WatchSessions", "WatchSignals"):
        assert runtime.watch(rpc).is_active(), rpc


def test_concurrent_sessions_keep_apart(runtime):
    def decide(number):
        session = runtime.start()
        stream = runtime.stream(subscribe_session_id=session)
        first = next(stream.responses).envelope
        # Message ids and proposal ids are each session's own.
        assert runtime.send(session, "Proposal", header={"message_id": "m1"}) == "OPEN"
        ended = runtime.send(session, "Commitment") if number % 2 else runtime.control("Cancel", session)
        return ended, {first.session_id, next(stream.responses).envelope.session_id} == {session}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(decide, range(16))) == [("CANCELLED", True), ("RESOLVED", True)] * 8


def test_of_racing_commitments_one_wins(runtime):
    session = runtime.start()
    runtime.send(session, "Proposal")
    with ThreadPoolExecutor(8) as pool:
        outcomes = sorted(pool.map(lambda _: runtime.send(session, "Commitment"), range(8)))
    assert outcomes == ["RESOLVED", *["SESSION_NOT_OPEN"] * 7]


def test_limits_on_rate_and_size(launch):
    runtime = launch(
        MACP_SESSION_START_LIMIT_PER_MINUTE="1", MACP_MESSAGE_LIMIT_PER_MINUTE="2", MACP_MAX_PAYLOAD_BYTES="200"
    )
    session = runtime.start()
    assert runtime.send(new_id(), "SessionStart") == "RATE_LIMITED"
    assert runtime.send(session, "Proposal", rationale="x" * 200) == "PAYLOAD_TOO_LARGE"
    assert [runtime.send(session, "Proposal") for _ in range(3)] == ["OPEN", "INVALID_ENVELOPE", "RATE_LIMITED"]
    assert runtime.send(session, "Vote", "ann") == "OPEN"
