"""Whether what Moot says of a run is true, by the agents' own reports and by asking the runtime."""

import json
import time
from contextlib import contextmanager

import grpc
import httpx
import jwt
import yaml
from google.protobuf.message_factory import GetMessageClass
from macp.v1 import core_pb2, core_pb2_grpc, envelope_pb2

from tests.containers.deployment import HERE, PATIENCE, address, eventually

_CALLS = core_pb2.DESCRIPTOR.services_by_name["MACPRuntimeService"].methods_by_name
FINAL_EVENTS = {"completed": "run.complete", "failed": "run.error", "cancelled": "run.error"}
ACTIONS = {"APPROVE": "approve", "REJECT": "decline"}


def follow_to_the_end(api, run):
    """What a client hears that rejoins whenever its stream breaks. None where the run is no longer known."""
    events, deadline = [], time.monotonic() + 3 * PATIENCE
    while not events or events[-1]["type"] not in FINAL_EVENTS.values():
        headers = {"last-event-id": str(events[-1]["id"])} if events else {}
        try:
            with api.http.stream("GET", run["streamUrl"], headers=headers) as stream:
                if stream.status_code == 404:
                    return None
                assert stream.status_code in (200, 503), stream.read()
                for line in stream.iter_lines():
                    assert time.monotonic() < deadline, f"the stream never ended: {events}"
                    if line.startswith("data: "):
                        events.append(json.loads(line[6:]))
        except httpx.TransportError:
            pass
        assert time.monotonic() < deadline, f"the run never ended: {events}"
        time.sleep(0.2)
    return events


def said(events, message_type):
    return [event for event in events if event.get("messageType") == message_type]


class Auditor:
    def __init__(self, moot, channel):
        self._moot, self._stub = moot, core_pb2_grpc.MACPRuntimeServiceStub(channel)
        claims = {"iss": "moot", "aud": "macp-runtime", "sub": "auditor", "exp": time.time_ns() // 10**9 + 3600}
        key_id = moot.api.http.get("/.well-known/jwks.json").json()["keys"][0]["kid"]
        key = moot.read("hosting", "/signing-key/key.pem")
        self._token = jwt.encode(claims | {"macp_scopes": {"is_observer": True}}, key, "ES256", {"kid": key_id})
        policy = yaml.safe_load((HERE / "packs/drill/policies/both.yaml").read_text())
        self._policy = policy | {"rules": json.dumps(policy["rules"])}

    def call(self, method, token=None, **fields):
        request = GetMessageClass(_CALLS[method].input_type)(**fields)
        metadata = [("authorization", f"Bearer {token or self._token}")]
        return getattr(self._stub, method)(request, metadata=metadata, timeout=PATIENCE)

    def state(self, run):
        try:
            state = self.call("GetSession", session_id=run["sessionId"]).metadata.state
        except grpc.RpcError as error:
            if error.code() is not grpc.StatusCode.NOT_FOUND:
                raise
            return None
        return envelope_pb2.SessionState.Name(state).removeprefix("SESSION_STATE_")

    def check(self, run, heard=None):
        """Gives the run's final record. `heard` is what a client that followed it live was told."""
        api = self._moot.api
        heard = heard or follow_to_the_end(api, run)
        run, events = api.get(run), api.events(run)
        assert heard == events
        assert [event["id"] for event in events] == list(range(1, len(events) + 1))
        assert [event for event in events if event["type"] in FINAL_EVENTS.values()] == events[-1:]
        assert (events[-1]["type"], events[-1]["run"]) == (FINAL_EVENTS[run["status"]], run)
        messages = [event["messageId"] for event in events if event["type"] == "message"]
        assert len(messages) == len(set(messages))
        assert len(said(events, "SessionStart")) <= 1
        assert all(len(self._moot.reports(run, agent["participantId"])) <= 1 for agent in run["agents"])
        if run["status"] == "completed":
            self._check_decision(run, events)
        else:
            assert run["outcome"] is None and run["error"]["message"]
        return run

    def _check_decision(self, run, events):
        """The runtime replays its own log under the pack's policy, which it may have forgotten in a restart."""
        replay = self.call("WhatIfReplay", session_id=run["sessionId"], candidate=self._policy).candidate
        assert self.state(run) == "RESOLVED" and replay.state == envelope_pb2.SESSION_STATE_RESOLVED, run
        assert [event["messageId"] for event in said(events, "Commitment")] == [replay.resolved_by_message_id]
        vote = run["inputs"].get("say", "APPROVE")
        committed = core_pb2.CommitmentPayload.FromString(replay.resolution).action
        assert run["outcome"]["action"] == committed == ACTIONS[vote]
        members = sorted(agent["participantId"] for agent in run["agents"] if agent["agentRef"] == "member")
        assert sorted(event["participantId"] for event in said(events, "Vote")) == members
        votes = {each["participantId"]: (each["vote"], each["reason"]) for each in run["outcome"]["votes"]}
        assert votes == {name: (vote, name) for name in members}

    def await_cancelled(self, run):
        eventually(lambda: self.state(run) == "CANCELLED", "the session to be cancelled")


@contextmanager
def auditor(moot):
    with grpc.insecure_channel(address(moot.container("runtime"), 50051), [("grpc.enable_http_proxy", 0)]) as channel:
        yield Auditor(moot, channel)


def audited(moot, *runs):
    """The final status of each, or its error code, once all that Moot says of it has been checked."""
    with auditor(moot) as audit:
        return [verdict(audit.check(run)) for run in runs]


def verdict(run):
    return run["error"]["errorCode"] if run["error"] else run["status"]
