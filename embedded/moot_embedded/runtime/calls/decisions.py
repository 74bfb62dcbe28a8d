"""Asking about what a session decided: its receipt, and what another policy would have made of it."""

from typing import Any

from macp.v1 import core_pb2 as pb
from macp.v1.policy_pb2 import WhatIfReplayRequest, WhatIfReplayResponse

from moot_embedded.runtime import receipts, what_if
from moot_embedded.runtime.calls.base import Calls
from moot_embedded.runtime.calls.policies import read_policy
from moot_embedded.runtime.extensions import is_standard
from moot_embedded.runtime.policies import ANY_MODE, check_policy
from moot_embedded.runtime.refusals import Code, Refusal, require
from moot_embedded.runtime.session import Session, Status


class DecisionCalls(Calls):
    async def GetDecisionReceipt(
        self, request: pb.GetDecisionReceiptRequest, context: Any
    ) -> pb.GetDecisionReceiptResponse:
        session = await self._metered_session(request.session_id, context)
        mode = session.mode.descriptor.mode
        require(session.status is Status.RESOLVED, "only a resolved session has a receipt", Code.RECEIPT_UNAVAILABLE)
        require(is_standard(mode), "a session in an extension mode has no receipt", Code.RECEIPT_UNAVAILABLE)
        # Issued once, so that every reader gets the same bytes.
        session.receipt = session.receipt or receipts.issue(
            self.settings.receipts, session.id, mode, session.resolution, self.kernel.now_ms()
        )
        return pb.GetDecisionReceiptResponse(receipt_json=session.receipt)

    async def GetReceiptKeys(self, request: pb.GetReceiptKeysRequest, context: Any) -> pb.GetReceiptKeysResponse:
        return pb.GetReceiptKeysResponse(jwks_json=self.settings.receipts.key_set())

    async def WhatIfReplay(self, request: WhatIfReplayRequest, context: Any) -> WhatIfReplayResponse:
        session = await self._metered_session(request.session_id, context)
        require(request.HasField("candidate"), "the request has no candidate", Code.INVALID_REQUEST)
        try:
            candidate = read_policy(request.candidate)
            check_policy(candidate)
            if candidate.mode not in (ANY_MODE, session.mode.descriptor.mode):
                raise ValueError("the candidate is for another mode than the session's")
        except ValueError as error:
            prefix = f"{Code.INVALID_POLICY_DEFINITION}: "
            raise Refusal(Code.INVALID_POLICY_DEFINITION, prefix + str(error).removeprefix(prefix)) from error
        return what_if.replay(session, candidate)

    async def _metered_session(self, session_id: str, context: Any) -> Session:
        identity = await self.authenticator.identify(context)
        session = self.readable_session(identity, session_id)
        self.admission.messages.count(identity.sender)
        return session
