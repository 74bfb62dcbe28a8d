"""Scripted gRPC for any MACP runtime, with no SDK in between."""

import json
import queue
import time
import uuid

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass
from macp.modes.decision.v1 import decision_pb2
from macp.v1 import core_pb2, core_pb2_grpc
from macp.v1.envelope_pb2 import Envelope, SessionState

RPCS = core_pb2.DESCRIPTOR.services_by_name["MACPRuntimeService"].methods_by_name
DECISION = "macp.mode.decision.v1"
PANEL = ("lead", "ann", "bob", "cat")

PAYLOADS = {
    "SessionStart": (
        core_pb2.SessionStartPayload,
        {"participants": PANEL, "mode_version": "1.0.0", "configuration_version": "c1", "ttl_ms": 60_000},
    ),
    "Proposal": (decision_pb2.ProposalPayload, {"proposal_id": "p1", "option": "ship"}),
    "Evaluation": (
        decision_pb2.EvaluationPayload,
        {"proposal_id": "p1", "recommendation": "APPROVE", "confidence": 0.9},
    ),
    "Objection": (decision_pb2.ObjectionPayload, {"proposal_id": "p1", "severity": "critical"}),
    "Vote": (decision_pb2.VotePayload, {"proposal_id": "p1", "vote": "APPROVE"}),
    "Commitment": (
        core_pb2.CommitmentPayload,
        {
            "commitment_id": "c",
            "action": "decide",
            "authority_scope": "release",
            "reason": "voted",
            "mode_version": "1.0.0",
            "configuration_version": "c1",
            "outcome_positive": True,
        },
    ),
    "Signal": (core_pb2.SignalPayload, {"signal_type": "heartbeat"}),
    "Progress": (core_pb2.ProgressPayload, {"progress": 1}),
}


def new_id():
    return str(uuid.uuid4())


def now_ms():
    return int(time.time() * 1000)


def envelope(session_id, kind, sender="lead", header=None, **fields):
    """A valid message of this kind, but for the payload fields and envelope fields given."""
    payload_type, defaults = PAYLOADS[kind]
    usual = {
        "macp_version": "1.0",
        "mode": DECISION if session_id else "",
        "message_type": kind,
        "message_id": new_id(),
        "session_id": session_id,
        "sender": sender,
        "payload": payload_type(**defaults | fields).SerializeToString(),
    }
    return Envelope(**usual | (header or {}))


def state_name(state):
    return SessionState.Name(state).removeprefix("SESSION_STATE_")


def outcome(ack):
    """The session's state if the runtime accepted, or else its error code."""
    return state_name(ack.session_state) if ack.ok else ack.error.code


def denials(ack):
    found = json.loads(ack.error.details or "{}").get("denials", [])
    return [(denial["code"], *denial.get("participants", ())) for denial in found]


def failure(action):
    """The gRPC status and MACP code that the action fails with."""
    with pytest.raises(grpc.RpcError) as caught:
        action()
    return caught.value.code().name, dict(caught.value.trailing_metadata()).get("macp-error-code")


class Client:
    checks_tokens = False

    def __init__(self, address, channel):
        self.address = address
        self.channel = channel
        self.stub = core_pb2_grpc.MACPRuntimeServiceStub(channel)

    def credentials(self, token):
        return bearer(token)

    def call(self, rpc, token="lead", **fields):
        request = GetMessageClass(RPCS[rpc].input_type)(**fields)
        return getattr(self.stub, rpc)(request, metadata=self.credentials(token), timeout=20)

    def submit(self, message, token=None):
        return self.call("Send", message.sender if token is None else token, envelope=message).ack

    def send(self, *args, token=None, **fields):
        return outcome(self.submit(envelope(*args, **fields), token))

    def start(self, **fields):
        session_id = new_id()
        assert self.send(session_id, "SessionStart", **fields) == "OPEN"
        return session_id

    def resolve(self, session_id):
        assert self.send(session_id, "Proposal") == "OPEN"
        assert self.send(session_id, "Commitment") == "RESOLVED"

    def control(self, verb, session_id, token="lead"):
        return outcome(self.call(f"{verb}Session", token, session_id=session_id).ack)

    def session(self, session_id, token="lead"):
        return self.call("GetSession", token, session_id=session_id).metadata

    def sessions(self, token="lead"):
        page = self.call("ListSessions", token)
        yield from page.sessions
        while page.next_page_token:
            page = self.call("ListSessions", token, page_token=page.next_page_token)
            yield from page.sessions

    def register(self, rules, token="lead", **fields):
        usual = {"policy_id": new_id(), "mode": DECISION, "schema_version": 3, "rules": json.dumps(rules)}
        return self.call("RegisterPolicy", token, policy_descriptor=usual | fields)

    def policy(self, rules, **fields):
        policy_id = new_id()
        assert self.register(rules, policy_id=policy_id, **fields).error == ""
        return policy_id

    def watch(self, rpc, token="lead"):
        events = self.call(rpc, token)
        events.initial_metadata()  # Sent once the runtime is listening.
        return events

    def stream(self, token="lead", **first_request):
        return Stream(self.stub, self.credentials(token)).write(**first_request)


class Stream:
    def __init__(self, stub, credentials):
        self._requests = queue.SimpleQueue()
        self.responses = stub.StreamSession(iter(self._requests.get, None), metadata=credentials, timeout=20)
        self.responses.add_done_callback(lambda _: self.close())

    def write(self, **request):
        self._requests.put(core_pb2.StreamSessionRequest(**request))
        return self

    def read(self):
        """The next envelope's type, or the next inline error's code."""
        response = next(self.responses)
        return response.envelope.message_type or response.error.code

    def close(self):
        self._requests.put(None)


def bearer(token):
    return [("authorization", f"Bearer {token}")] if token else []
