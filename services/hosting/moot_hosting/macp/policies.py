"""Making sure that the runtime holds the rules that a run was compiled with."""

import grpc
import msgspec
from macp.v1 import policy_pb2

from moot_hosting.macp.connection import Connection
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


async def _register(connection: Connection, policy: Policy, token: str) -> Policy | None:
    descriptor = policy_pb2.PolicyDescriptor(
        policy_id=policy.content_id,
        mode=policy.mode,
        description=policy.description,
        rules=msgspec.json.encode(policy.rules).decode(),
        schema_version=policy.schema_version,
    )
    request = policy_pb2.RegisterPolicyRequest(policy_descriptor=descriptor)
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
