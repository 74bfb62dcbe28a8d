"""Listing, registering and unregistering extension modes, and sessions in a registered one."""

from tests.runtime.client import DECISION, failure, new_id
from tests.runtime.moves import MULTI_ROUND

STANDARD = [f"macp.mode.{name}.v1" for name in ("decision", "proposal", "task", "handoff", "quorum")]


def register(runtime, **fields):
    usual = {
        "mode": f"ext.test-{new_id()}.v1",
        "mode_version": "1.0.0",
        "message_types": ["SessionStart", "Proposal", "Commitment"],
        "terminal_message_types": ["Commitment"],
    }
    descriptor = usual | fields
    return descriptor["mode"], runtime.call("RegisterExtMode", mode_descriptor=descriptor)


def listed(runtime, rpc):
    return {descriptor.mode: descriptor for descriptor in runtime.call(rpc, "").modes}


def test_standard_modes_and_extensions_are_listed_apart(runtime):
    standard, extensions = listed(runtime, "ListModes"), listed(runtime, "ListExtModes")
    assert list(standard)[:5] == STANDARD
    assert MULTI_ROUND in extensions and not standard.keys() & extensions.keys()


def test_the_manifest_names_every_mode(runtime):
    manifest = runtime.call("GetManifest", "").manifest
    assert {*STANDARD, MULTI_ROUND} <= set(manifest.supported_modes)
    assert list(manifest.supported_modes) == sorted(manifest.supported_modes)
    assert manifest.input_content_types == manifest.output_content_types == ["application/macp-envelope+proto"]
    assert runtime.call("GetManifest", "", agent_id="macp-runtime").manifest.agent_id == manifest.agent_id
    assert failure(lambda: runtime.call("GetManifest", agent_id="nobody")) == ("NOT_FOUND", "AGENT_NOT_FOUND")


def test_an_extension_is_registered_once_announced_and_removed(runtime):
    changes = runtime.watch("WatchModeRegistry", "")
    assert next(changes).change.registry == "modes"
    mode, reply = register(runtime, title="Mine", schema_uris={"protobuf": "mine.proto"})
    assert reply.ok and next(changes).change.registry == "modes"
    stored = listed(runtime, "ListExtModes")[mode]
    assert (stored.title, dict(stored.schema_uris)) == ("Mine", {"protobuf": "mine.proto"})
    assert mode in runtime.call("Initialize", supported_protocol_versions=["1.0"]).supported_modes
    assert mode in runtime.call("GetManifest").manifest.supported_modes
    assert register(runtime, mode=mode)[1].error == f"mode '{mode}' is already registered"
    removals = (DECISION, MULTI_ROUND, mode, mode)
    assert [runtime.call("UnregisterExtMode", mode=name).ok for name in removals] == [False, False, True, False]
    assert mode not in listed(runtime, "ListExtModes")


def test_a_descriptor_that_could_not_work_is_refused(runtime):
    for fields in [
        {"mode": " "},
        {"mode": "macp.mode.mine.v1"},
        {"mode": MULTI_ROUND},
        {"mode_version": " "},
        {"message_types": []},
        {"message_types": ["Proposal"]},
        {"terminal_message_types": []},
        {"terminal_message_types": ["Commitment", "Proposal"]},
    ]:
        _, reply = register(runtime, **fields)
        assert reply.error and not reply.ok, fields
    assert failure(lambda: runtime.call("RegisterExtMode")) == ("INVALID_ARGUMENT", "INVALID_REQUEST")


def test_an_extension_relays_its_declared_types_until_the_initiator_commits(runtime):
    header = {"mode": register(runtime)[0]}
    anyone = runtime.policy({"commitment": {"authority": "any_participant"}}, mode="*")
    session = runtime.start(header=header, participants=["ann"], policy_version=anyone)
    assert runtime.send(session, "Proposal", "ann", header | {"payload": b"\xff any bytes"}) == "OPEN"
    assert runtime.send(session, "Vote", "ann", header) == "INVALID_ENVELOPE"
    assert runtime.send(session, "Proposal", "lead", header) == "FORBIDDEN"
    assert runtime.send(session, "Commitment", "ann", header) == "FORBIDDEN"
    assert runtime.send(session, "Commitment", "lead", header, configuration_version="c2") == "INVALID_ENVELOPE"
    assert runtime.send(session, "Commitment", "lead", header) == "RESOLVED"
    refused = failure(lambda: runtime.call("GetDecisionReceipt", session_id=session))
    assert refused == ("FAILED_PRECONDITION", "RECEIPT_UNAVAILABLE")


def test_an_extensions_session_start_needs_only_a_time_to_live(runtime):
    header = {"mode": register(runtime, mode_version="2.0.0")[0]}
    bare = {"mode_version": "", "configuration_version": "", "participants": [], "max_suspend_ms": -1}
    assert runtime.send(new_id(), "SessionStart", header=header) == "INVALID_ENVELOPE"
    assert runtime.send(new_id(), "SessionStart", header=header, ttl_ms=0, **bare) == "INVALID_ENVELOPE"
    session = runtime.start(header=header, **bare)
    assert runtime.session(session).mode_version == "2.0.0"
    assert [runtime.control(verb, session) for verb in ("Suspend", "Resume")] == ["SUSPENDED", "OPEN"]
    assert runtime.send(session, "Proposal", header=header) == "OPEN"


def test_an_open_session_follows_the_registry(runtime):
    mode, _ = register(runtime)
    header = {"mode": mode}
    session = runtime.start(header=header)
    assert runtime.call("UnregisterExtMode", mode=mode).ok
    assert runtime.send(session, "Proposal", header=header) == "MODE_NOT_SUPPORTED"
    assert runtime.send(new_id(), "SessionStart", header=header) == "MODE_NOT_SUPPORTED"
    assert register(runtime, mode=mode, message_types=["Vote", "Commitment"])[1].ok
    assert [runtime.send(session, kind, header=header) for kind in ("Proposal", "Vote")] == ["INVALID_ENVELOPE", "OPEN"]
