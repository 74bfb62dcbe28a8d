"""Snapshots for the compiler's tests, and a catalog that publishes whichever one a test gives it."""

import asyncio
import hashlib
import threading

import msgspec
from litestar import Request, Response, route

from moot_shared.contracts.snapshot import Snapshot
from moot_shared.settings import Settings
from moot_shared.web import create_service

REF = "loans/review@1.0.0"
SCHEMA = {
    "type": "object",
    "properties": {"amount": {"type": "integer", "minimum": 1}, "applicant": {"type": "object"}},
}


def snapshot(name="Review", code="v1", execution=None, **launch):
    """One scenario, with no template and with `strict`. Keywords are keys of its launch."""
    participants = [
        {"id": "credit", "role": "analyst", "agentRef": "scorer", "metadata": {"desk": 4}},
        {"id": "chair", "role": "coordinator", "agentRef": "scorer"},
    ]
    variant = {
        "defaults": {"amount": 100, "applicant": {"name": "Zoë", "age": 30}},
        "runtime": {"kind": "rust"},
        "launch": {
            "modeName": "macp.mode.decision.v1",
            "modeVersion": "1.0.0",
            "configurationVersion": "config.default",
            "ttlMs": 1000,
            "participants": participants,
            **launch,
        },
        "execution": execution or {},
        "agents": {"scorer": "loans/scorer"},
    }
    strict = variant | {"defaults": {"amount": 5}, "policy": "loans/all", "stale": "strict.yaml:3: bad indent"}
    value = {
        "packs": {"loans": {"slug": "loans", "name": "Loans"}},
        "scenarios": {
            REF: {"name": name, "tags": ["demo"], "inputSchema": SCHEMA, "variants": {"": variant, "strict": strict}}
        },
        "refusals": {},
        "agents": {"loans/scorer": {"ref": "scorer", "name": "S", "role": "r", "framework": "custom", "bundle": code}},
        "policies": {"loans/all": {"policy_id": "policy.all", "mode": "*", "schema_version": 3, "rules": {}}},
        "bundles": {code: {"files": {"agent.py": code.encode()}}},
    }
    return msgspec.json.encode(msgspec.convert(value, Snapshot))


class StubCatalog:
    def __init__(self):
        self.content = snapshot()
        self.calls = []
        self.answering = threading.Event()
        self.answering.set()

    @property
    def digest(self):
        return hashlib.sha256(self.content).hexdigest()

    def app(self, **settings):
        @route("/registry/snapshot", http_method=["GET", "HEAD"], media_type="application/json")
        async def publish(request: Request) -> Response[bytes]:
            if not self.answering.is_set():
                await asyncio.to_thread(self.answering.wait, 60)
            etag = f'"{self.digest}"'
            status = 304 if request.headers.get("if-none-match") == etag else 200
            self.calls.append((request.method, status))
            content = self.content if self.calls[-1] == ("GET", 200) else b""
            return Response(content, status_code=status, headers={"etag": etag})

        return create_service("catalog", Settings(**settings), [publish])
