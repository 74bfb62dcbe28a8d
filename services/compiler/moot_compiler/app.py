"""The compiler's HTTP routes."""

import re
import uuid
from contextlib import aclosing
from typing import Annotated, Any

from litestar import Request, get, post
from litestar.params import PathParameter, QueryParameter
from litestar.types import ASGIApp

from moot_compiler.settings import CompilerSettings
from moot_compiler.subscription import Subscription
from moot_shared.contracts.agent import Bundle
from moot_shared.contracts.launch import CompileRequest, Launch, Plan
from moot_shared.errors import Code, MootError
from moot_shared.web import JsonRoute, create_service, documented_body, read_json

SessionId = Annotated[str | None, QueryParameter(name="sessionId", description="Used in place of a new random id.")]

# The runtime's rule: what reads as a UUID must be one of version 4 or 7, in lower case.
_SESSION_ID = re.compile(
    r"[0-9a-f]{8}-[0-9a-f]{4}-[47][0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}"
    r"|(?![0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$)[A-Za-z0-9_-]{22,128}"
)


def create_app(settings: CompilerSettings) -> ASGIApp:
    subscription = Subscription(settings)
    takes_request = documented_body(CompileRequest)

    @JsonRoute("/launch/compile", http_method="POST", summary="Compile a launch", operation_class=takes_request)
    async def compile_launch(request: Request[Any, Any, Any], session_id: SessionId = None) -> Launch:
        body = await read_json(request, CompileRequest, unknown="near-miss")
        return (await subscription.current()).compile(body, _choose_session_id(session_id))

    @post("/launch/plan", summary="Compile a launch, with its agents and policy", operation_class=takes_request)
    async def plan_launch(request: Request[Any, Any, Any], session_id: SessionId = None) -> Plan:
        body = await read_json(request, CompileRequest, unknown="near-miss")
        edition = await subscription.current()
        return edition.plan(body, _choose_session_id(session_id), subscription.outage)

    @get("/launch/bundles/{digest:str}", summary="An agent's code, by the digest in a plan")
    async def get_bundle(digest: Annotated[str, PathParameter()]) -> Bundle:
        return await subscription.bundle(digest)

    @post("/launch/invalidate", summary="Check for a new snapshot on the next request", status_code=204)
    async def invalidate() -> None:
        subscription.invalidate()

    return create_service(
        "compiler",
        settings,
        [compile_launch, plan_launch, get_bundle, invalidate],
        lifespan=[lambda: aclosing(subscription)],
        ready=subscription.current,
    )


def _choose_session_id(given: str | None) -> str:
    if given is None:
        return str(uuid.uuid4())
    if _SESSION_ID.fullmatch(given):
        return given
    forms = "a lower-case UUID of version 4 or 7, or else 22 to 128 letters, digits, hyphens and underscores"
    raise MootError(Code.BAD_REQUEST, f"sessionId must be {forms}")
