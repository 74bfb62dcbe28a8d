"""Making sure that the runtime holds the rules that a run was compiled with."""

from typing import Any

import grpc
import msgspec
from macp.v1 import policy_pb2

from moot_hosting.macp.connection import RESOLVED, Connection
from moot_shared.contracts.policy import Policy
from moot_shared.errors import Code, MootError

_UNKNOWN = (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.FAILED_PRECONDITION)
_READ_ONLY = (grpc.StatusCode.FAILED_PRECONDITION,)


async def reserved_policy(connection: Connection, policy_id: str, token: str) -> Policy:
    if held := await _held(connection, policy_id, token):
        return held
    raise MootError(Code.POLICY_NOT_FOUND, f"the runtime has no built-in policy {policy_id}")


async def ensure_policy(connection: Connection, policy: Policy, token: str, *, register: bool) -> Policy:
    """The policy under the id that the runtime knows it by."""
    held = await _held(connection, policy.content_id, token)
    if held is None and register:
        held = await _register(connection, policy, token)
    held = held or await _held(connection, policy.policy_id, token)
    if held is None or (held.mode, held.schema_version, held.rules) != (
        policy.mode,
        policy.schema_version,
        policy.rules,
    ):
        raise MootError(
            Code.POLICY_REGISTRATION_FAILED,
            f"the runtime {'holds other rules for' if held else 'does not hold'} {policy.policy_id}, and hosting may "
            "not register it: put the pack's policy in the runtime's MACP_POLICIES_DIR, or allow registration",
        )
    return held


async def confirm_commitment(connection: Connection, session_id: str, policy: Policy, token: str) -> None:
    """Raises unless the session's history, replayed under these rules, ends in its commitment."""
    request = policy_pb2.WhatIfReplayRequest(session_id=session_id, candidate=_descriptor(policy, policy.policy_id))
    if (await connection.call("WhatIfReplay", request, token)).candidate.state != RESOLVED:
        message = "the runtime restarted, forgot the policy, and accepted a commitment that it forbids; start again"
        raise MootError(Code.RUNTIME_UNAVAILABLE, message)


def _descriptor(policy: Policy, policy_id: str) -> Any:
    return policy_pb2.PolicyDescriptor(
        policy_id=policy_id,
        mode=policy.mode,
        description=policy.description,
        rules=msgspec.json.encode(policy.rules).decode(),
        schema_version=policy.schema_version,
    )


async def _register(connection: Connection, policy: Policy, token: str) -> Policy | None:
    request = policy_pb2.RegisterPolicyRequest(policy_descriptor=_descriptor(policy, policy.content_id))
    if (answer := await connection.call("RegisterPolicy", request, token, absent=_READ_ONLY)) is None:
        return None
    # A refusal may only mean that another run got there first.
    if held := await _held(connection, policy.content_id, token):
        return held
    raise MootError(Code.POLICY_REGISTRATION_FAILED, f"the runtime refuses {policy.policy_id}: {answer.error}")


async def _held(connection: Connection, policy_id: str, token: str) -> Policy | None:
    request = policy_pb2.GetPolicyRequest(policy_id=policy_id)
    if (answer := await connection.call("GetPolicy", request, token, absent=_UNKNOWN)) is None:
        return None
    found = answer.policy_descriptor
    return Policy(
        found.policy_id, found.mode, found.schema_version, msgspec.json.decode(found.rules), found.description
    )
