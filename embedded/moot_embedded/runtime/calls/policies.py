"""The policy registry's RPCs."""

from typing import Any

import msgspec
from macp.v1 import policy_pb2 as pb

from moot_embedded.runtime.calls.base import Calls
from moot_embedded.runtime.feeds import Feed
from moot_embedded.runtime.policies import Policy
from moot_embedded.runtime.refusals import Code, require


class PolicyCalls(Calls):
    async def RegisterPolicy(self, request: pb.RegisterPolicyRequest, context: Any) -> pb.RegisterPolicyResponse:
        await self._require_write_access(context)
        require(request.HasField("policy_descriptor"), "the request has no policy_descriptor", Code.INVALID_REQUEST)
        try:
            self.kernel.policies.register(read_policy(request.policy_descriptor))
        except ValueError as error:
            return pb.RegisterPolicyResponse(error=str(error))
        return pb.RegisterPolicyResponse(ok=True)

    async def UnregisterPolicy(self, request: pb.UnregisterPolicyRequest, context: Any) -> pb.UnregisterPolicyResponse:
        await self._require_write_access(context)
        try:
            self.kernel.policies.unregister(request.policy_id)
        except ValueError as error:
            return pb.UnregisterPolicyResponse(error=str(error))
        return pb.UnregisterPolicyResponse(ok=True)

    async def _require_write_access(self, context: Any) -> None:
        require(
            self.settings.fixed_policies is None,
            "the policy registry is read-only, since MACP_POLICIES_DIR is set",
            Code.REGISTRY_READ_ONLY,
        )
        await self.require_registrar(context)

    async def GetPolicy(self, request: pb.GetPolicyRequest, context: Any) -> pb.GetPolicyResponse:
        await self.authenticator.identify(context)
        return pb.GetPolicyResponse(policy_descriptor=_describe(self.kernel.policies.get(request.policy_id)))

    async def ListPolicies(self, request: pb.ListPoliciesRequest, context: Any) -> pb.ListPoliciesResponse:
        await self.authenticator.identify(context)
        return pb.ListPoliciesResponse(descriptors=map(_describe, self.kernel.policies.matching(request.mode)))

    async def WatchPolicies(self, request: pb.WatchPoliciesRequest, context: Any) -> None:
        await self.authenticator.identify(context)
        feed: Feed[None] = self.feeds.open()
        feed.put(None)
        with self.kernel.policies.changes.listening(feed.put):
            async for _ in feed:
                descriptors = map(_describe, self.kernel.policies.matching())
                await context.write(
                    pb.WatchPoliciesResponse(descriptors=descriptors, observed_at_unix_ms=self.kernel.now_ms())
                )


def read_policy(descriptor: pb.PolicyDescriptor) -> Policy:
    try:
        rules = msgspec.json.decode(descriptor.rules or "{}")
    except (msgspec.DecodeError, RecursionError) as error:
        # The real runtime reads these as no rules at all, and so lets any commitment pass.
        raise ValueError(f"{Code.INVALID_POLICY_DEFINITION}: rules are not JSON: {error}") from error
    return Policy(descriptor.policy_id, descriptor.mode, descriptor.description, rules, descriptor.schema_version)


def _describe(policy: Policy) -> pb.PolicyDescriptor:
    # registered_at_unix_ms stays 0, as it does in the real runtime.
    rules = msgspec.json.encode(policy.rules, order="sorted").decode()
    return pb.PolicyDescriptor(**msgspec.structs.asdict(policy) | {"rules": rules})
