"""What a client may ask without a token: versions, capabilities and the manifest."""

from typing import Any

from macp.v1 import core_pb2 as pb

from moot_embedded.runtime.admission import PROTOCOL_VERSION
from moot_embedded.runtime.calls.base import Calls
from moot_embedded.runtime.refusals import Code, require

FOLLOWS_RUNTIME_VERSION = "0.13.0"
TITLE = "Moot's embedded runtime"
AGENT_ID = "macp-runtime"  # The id by which clients ask the real runtime for its manifest.
CONTENT_TYPE = "application/macp-envelope+proto"


class DiscoveryCalls(Calls):
    async def Initialize(self, request: pb.InitializeRequest, context: Any) -> pb.InitializeResponse:
        offered = request.supported_protocol_versions
        require(offered, "INVALID_REQUEST: supported_protocol_versions is empty", Code.INVALID_REQUEST)
        require(
            PROTOCOL_VERSION in offered,
            f"UNSUPPORTED_PROTOCOL_VERSION: this runtime speaks {PROTOCOL_VERSION}",
            Code.UNSUPPORTED_PROTOCOL_VERSION,
        )
        return pb.InitializeResponse(
            selected_protocol_version=PROTOCOL_VERSION,
            runtime_info={
                "name": "moot-embedded",
                "title": TITLE,
                "version": FOLLOWS_RUNTIME_VERSION,
            },
            capabilities={
                "sessions": {"stream": True, "list_sessions": True, "watch_sessions": True},
                "cancellation": {"cancel_session": True},
                "progress": {"progress": True},
                "manifest": {"get_manifest": True},
                "mode_registry": {"list_modes": True, "list_changed": True},
                "policy_registry": {
                    "register_policy": self.settings.fixed_policies is None,
                    "list_policies": True,
                    "list_changed": True,
                    "what_if_replay": True,
                },
                "decision_receipt": {"get_decision_receipt": True, "signed": self.settings.receipts.signer is not None},
            },
            supported_modes=self.kernel.modes.names(),
        )

    async def GetManifest(self, request: pb.GetManifestRequest, context: Any) -> pb.GetManifestResponse:
        require(request.agent_id in ("", AGENT_ID), f"the only manifest here is {AGENT_ID}'s", Code.AGENT_NOT_FOUND)
        return pb.GetManifestResponse(
            manifest={
                "agent_id": AGENT_ID,
                "title": TITLE,
                "description": "An in-memory MACP runtime for development and tests",
                "supported_modes": self.kernel.modes.names(),
                "input_content_types": [CONTENT_TYPE],
                "output_content_types": [CONTENT_TYPE],
            }
        )
