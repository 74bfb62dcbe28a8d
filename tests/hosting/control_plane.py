"""A loopback stand-in for the MACP control plane, which enforces its documented rules and watches a real runtime."""

import asyncio
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated, Any, Literal

import grpc
import httpx
import macp_sdk
import msgspec
from macp.v1 import envelope_pb2
from msgspec import Meta

from moot_hosting.tokens.scopes import OBSERVER

Text = Annotated[str, Meta(min_length=1)]


class Closed(msgspec.Struct, forbid_unknown_fields=True, rename="camel"):
    pass


class Participant(Closed):
    id: Text


class Session(Closed):
    mode_name: Text
    mode_version: str
    configuration_version: str
    ttl_ms: Annotated[int, Meta(gt=0)]
    participants: Annotated[list[Participant], Meta(min_length=1, max_length=1000)]
    session_id: Annotated[str, Meta(pattern="^[A-Za-z0-9_-]{22,}$")] | None = None
    policy_version: str | None = None
    metadata: dict[str, Any] | None = None


class Runtime(Closed):
    kind: Literal["rust"]
    version: str | None = None


class Requester(Closed):
    actor_id: str | None = None
    actor_type: Literal["user", "service", "system"] | None = None


class Execution(Closed):
    idempotency_key: str | None = None
    tags: list[str] | None = None
    requester: Requester | None = None


class Descriptor(Closed):
    mode: Literal["live", "sandbox"]
    runtime: Runtime
    session: Session
    execution: Execution | None = None


class ControlPlane(ThreadingHTTPServer):
    KEY = "plane-key"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs, self.by_key, self.fault, self.stopping = {}, {}, None, threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def observe(self, address, key):
        auth = macp_sdk.AuthConfig.for_bearer(asyncio.run(key.mint("macp-control-plane", OBSERVER, 3600)))
        self.runtime = macp_sdk.MacpClient(target=address, secure=False, allow_insecure=True, auth=auth)

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def state(self, session_id):
        try:
            return self.runtime.get_session(session_id).metadata.state
        except grpc.RpcError:
            return None

    def bind(self, run):
        """It binds a session only if one of its polls finds it open."""
        while not self.stopping.wait(0.4):
            if self.fault != "blind" and (state := self.state(run["sessionId"])):
                run["status"] = "running" if state == envelope_pb2.SESSION_STATE_OPEN else "failed"
                return

    def cancel(self, run_id, reason=None):
        callback = self.runs[run_id]["metadata"]["cancelCallback"]
        headers = {"authorization": f"Bearer {callback['bearer']}"}
        return httpx.post(callback["url"], json={"runId": run_id, "reason": reason}, headers=headers, timeout=5)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        plane, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        if plane.fault == "hangs":
            return plane.stopping.wait()
        if plane.fault in (500, "html"):
            return self.answer(500, {}) if plane.fault == 500 else self.answer(200, "<html>")
        if self.headers["authorization"] != f"Bearer {plane.KEY}":
            return self.answer(401, {})
        try:
            descriptor = msgspec.json.decode(body, type=Descriptor)
        except msgspec.DecodeError as error:
            return self.answer(400, {"message": [str(error)]})
        session = descriptor.session
        if plane.state(session.session_id):
            return self.answer(500, {"message": "discovery has this session id already"})
        new = {"runId": str(uuid.uuid4()), "sessionId": session.session_id, "status": "queued"}
        run = plane.by_key.setdefault(descriptor.execution.idempotency_key or new["runId"], new)
        plane.runs[run["runId"]] = run
        run["metadata"] = session.metadata
        threading.Thread(target=plane.bind, args=[run], daemon=True).start()
        return self.answer(201, {"runId": run["runId"], "sessionId": session.session_id, "status": "queued"})

    def do_GET(self):
        if self.server.fault == "throttles":
            return self.answer(429, {})
        return self.answer(200, self.server.runs[self.path.removeprefix("/runs/")])

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
