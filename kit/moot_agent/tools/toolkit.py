"""The tools of one member of a session, and the words in which a refusal reaches the model."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import macp_sdk
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from macp_sdk import constants, errors
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from moot_agent import payloads
from moot_agent.errors import AgentError, RuntimeLost
from moot_agent.process import read_bootstrap
from moot_agent.session import connect, start_payload
from moot_agent.tools.member import Member
from moot_agent.tools.vocabulary import COMMON, MESSAGES, arguments_of
from moot_shared.contracts.bootstrap import FlatInitiator
from moot_shared.contracts.wire import JsonObject
from moot_shared.errors import did_you_mean

_START = "Open the session, which makes you its initiator. Do this once, before anything else."
_START_ARGUMENTS = {
    "intent": (str, Field(description="What the session is to settle")),
    "participants": (list[str], Field(description="The ids of all who take part, your own included")),
    "ttl_seconds": (int, Field(600, ge=1, le=86_400, description="How long the session may stay open")),
}
_READ = "Read the session's state, its participants and its numbered messages."
_READ_ARGUMENTS = {
    "after": (int, Field(0, ge=0, description="Leave out the messages up to this number")),
    "wait_seconds": (float, Field(0, ge=0, le=60, description="How long to wait for a message if there is no new one")),
}
_CONTROLS = {
    "cancel": "As the initiator, end the session for good, with no outcome.",
    "suspend": "As the initiator, pause an open session. It takes no messages until it is resumed.",
    "resume": "As the initiator, reopen a suspended session.",
}
_ADVICE = {
    errors.POLICY_DENIED: "Wait for the messages that the policy needs, or choose an outcome that it allows.",
    errors.RATE_LIMITED: "Wait some seconds, then try again.",
    errors.SESSION_ALREADY_EXISTS: "The session has been started. Read it with macp_read_session.",
    errors.SESSION_NOT_FOUND: "The session has not been started. Its initiator must do that first.",
    errors.SESSION_NOT_OPEN: "The session is suspended or over. macp_read_session says which.",
}


def macp_tools(
    client: macp_sdk.MacpClient, mode: str, session_id: str, *, policy_version: str = constants.DEFAULT_POLICY_VERSION
) -> list[BaseTool]:
    """Tools that act in one session as the client's identity. `policy_version` governs a session that they start."""
    member = _member(client, mode, session_id)

    def start(intent: str, participants: list[str], ttl_seconds: int = 600) -> JsonObject:
        payload = macp_sdk.build_session_start_payload(
            intent=intent, participants=participants, ttl_ms=ttl_seconds * 1000, policy_version=policy_version
        )
        return member.post("SessionStart", payload.SerializeToString())

    return [_tool("start_session", _START, _START_ARGUMENTS, start), *_session_tools(member)]


def tools_from_bootstrap() -> list[BaseTool]:
    """The tools of a `command` agent. Only the initiator gets one to start the session, on the scenario's terms."""
    bootstrap = read_bootstrap()
    member = _member(connect(bootstrap), bootstrap.mode, bootstrap.session_id)
    if not bootstrap.initiator:
        return _session_tools(member)
    return [_tool("start_session", _START, {}, partial(_open, member, bootstrap.initiator)), *_session_tools(member)]


def _open(member: Member, initiator: FlatInitiator) -> JsonObject:
    started = member.post("SessionStart", start_payload(initiator.session_start))
    if not (kickoff := initiator.kickoff):
        return started
    payload = payloads.encode(member.mode, kickoff.message_type, kickoff.payload, kickoff.payload_type)
    member.post(kickoff.message_type, payload)
    return started | {"also_sent": {"type": kickoff.message_type, "payload": kickoff.payload}}


def _member(client: macp_sdk.MacpClient, mode: str, session_id: str) -> Member:
    if mode not in MESSAGES:
        raise AgentError(f"there are no tools for the mode '{mode}'{did_you_mean(mode, MESSAGES)}")
    if not (client.auth and client.auth.sender):
        raise AgentError("the client has no identity: give it auth=AuthConfig.for_bearer(token, expected_sender=ID)")
    return Member(client, client.auth.sender, mode, session_id)


def _session_tools(member: Member) -> list[BaseTool]:
    special: dict[str, Callable[..., JsonObject]] = {
        "Commitment": member.commit,
        "Signal": partial(member.send, "Signal", correlation_session_id=member.session_id),
        "Progress": partial(member.send, "Progress", progress_token=member.session_id),
    }
    messages = [
        _tool(
            "commit" if kind == "Commitment" else re.sub(r"\B(?=[A-Z])", "_", kind).lower(),
            usage.description,
            arguments_of(member.mode, kind, usage),
            special.get(kind) or partial(member.send, kind),
        )
        for kind, usage in (MESSAGES[member.mode] | COMMON).items()
    ]
    reason = {"reason": (str, Field(description="Why, in one sentence"))}
    controls = [_tool(f"{verb}_session", use, reason, partial(member.control, verb)) for verb, use in _CONTROLS.items()]
    return [_tool("read_session", _READ, _READ_ARGUMENTS, member.read), *messages, *controls]


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: JsonObject) -> JsonObject:
        """Models write null for what they mean to leave out."""
        return {name: value for name, value in given.items() if value is not None or name not in cls.model_fields}


def _tool(name: str, use: str, arguments: Mapping[str, Any], operation: Callable[..., JsonObject]) -> BaseTool:
    def run(**given: Any) -> str:
        try:
            return json.dumps(operation(**given), ensure_ascii=False)
        except errors.MacpAckError as error:
            failure = error.failure
            why = "; ".join(f"{denial.code}: {denial.message}" for denial in failure.denials) or failure.message
            raise _refusal(failure.code, why, use) from error
        except errors.MacpTransportError as error:
            if not error.macp_code:  # nothing that a model could put right
                raise RuntimeLost(f"lost the runtime in macp_{name}: {error}") from error
            raise _refusal(error.macp_code, str(error), use) from error

    def misused(error: Any) -> str:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        return f"Nothing was sent. {faults}. Call it again; its arguments are {', '.join(arguments)}."

    return StructuredTool(
        name=f"macp_{name}",
        description=use,
        args_schema=create_model(f"macp_{name}", __base__=_Arguments, **arguments),
        func=run,
        handle_tool_error=True,
        handle_validation_error=misused,
    )


def _refusal(code: str, why: str, use: str) -> ToolException:
    advice = _ADVICE.get(code, f"This tool's rule: {use} See where things stand with macp_read_session.")
    return ToolException(f"Refused ({code}): {why}. {advice}")
