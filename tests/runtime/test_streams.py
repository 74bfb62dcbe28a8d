"""StreamSession on both runtimes."""

from tests.runtime.client import envelope, failure, new_id


def test_a_subscriber_gets_the_history_and_then_live_envelopes(runtime):
    session = runtime.start()
    runtime.send(session, "Proposal")
    stream = runtime.stream("ann", subscribe_session_id=session, after_sequence=1)
    replayed = next(stream.responses).envelope
    assert (replayed.message_type, replayed.timestamp_unix_ms > 0) == ("Proposal", True)
    runtime.send(session, "Vote", "eve")
    runtime.control("Suspend", session)
    runtime.control("Resume", session)
    runtime.send(session, "Commitment")
    assert stream.read() == "Commitment"
    # A Commitment does not end the stream: it still answers.
    assert stream.write(envelope=envelope(session, "Vote", header={"message_id": ""})).read() == "INVALID_ENVELOPE"
    stream.close()
    assert list(stream.responses) == []


def test_subscribing_too_early_or_as_an_outsider(runtime):
    assert failure(runtime.stream(subscribe_session_id=new_id()).read) == ("NOT_FOUND", "SESSION_NOT_FOUND")
    assert runtime.stream("eve", subscribe_session_id=runtime.start()).read() == "FORBIDDEN"


def test_an_ended_sessions_history_is_gone_by_default(launch):
    runtime = launch()
    resolved, cancelled = runtime.start(), runtime.start()
    runtime.resolve(resolved)
    runtime.control("Cancel", cancelled)
    for session, lowest in ((resolved, 3), (cancelled, 1)):
        stream = runtime.stream(subscribe_session_id=session)
        assert failure(stream.read) == ("FAILED_PRECONDITION", "HISTORY_UNAVAILABLE")
        details = dict(stream.responses.trailing_metadata())["macp-error-details-bin"]
        assert details == b'{"lowest_available_sequence":%d}' % lowest


def test_history_can_be_kept(launch):
    runtime = launch(MACP_COMPACT_TERMINAL_LOGS="0")
    session = runtime.start()
    runtime.resolve(session)
    stream = runtime.stream(subscribe_session_id=session)
    assert [stream.read() for _ in range(3)] == ["SessionStart", "Proposal", "Commitment"]


def test_envelopes_sent_on_a_stream_are_echoed_or_refused_inline(runtime):
    session = new_id()
    stream = runtime.stream(envelope=envelope(session, "SessionStart", policy_version="policy.std.majority"))
    assert stream.read() == "SessionStart"
    answers = [stream.write(envelope=envelope(session, kind)).read() for kind in ("Vote", "Proposal", "Commitment")]
    assert answers == ["INVALID_ENVELOPE", "Proposal", "POLICY_DENIED"]
    stream.write(envelope=envelope(new_id(), "Vote"))
    assert failure(stream.read) == ("INVALID_ARGUMENT", "INVALID_ENVELOPE")


def test_requests_that_end_a_stream(runtime):
    session, ended = runtime.start(), runtime.start()
    runtime.resolve(ended)
    invalid = ("INVALID_ARGUMENT", "INVALID_ENVELOPE")
    for request, expected in [
        ({}, invalid),
        ({"envelope": envelope(session, "Vote"), "subscribe_session_id": session}, invalid),
        ({"envelope": envelope("", "Signal")}, invalid),
        ({"envelope": envelope(ended, "Vote")}, invalid),
        ({"envelope": envelope(session, "Vote", "ann")}, ("UNAUTHENTICATED", "UNAUTHENTICATED")),
        ({"envelope": envelope(session, "SessionStart")}, ("ALREADY_EXISTS", "SESSION_ALREADY_EXISTS")),
    ]:
        assert failure(runtime.stream(**request).read) == expected, request
