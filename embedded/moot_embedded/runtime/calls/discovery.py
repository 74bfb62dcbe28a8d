"""What a client may ask without a token: versions, capabilities and modes."""

from typing import Any

from macp.v1 import core_pb2 as pb

from moot_embedded.runtime.admission import PROTOCOL_VERSION
from moot_embedded.runtime.calls.base import Calls
from moot_embedded.runtime.modes import MODES
from moot_embedded.runtime.refusals import Code, require

FOLLOWS_RUNTIME_VERSION = "0.13.0"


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
                "title": "Moot's embedded runtime",
                "version": FOLLOWS_RUNTIME_VERSION,
            },
            capabilities={
                "sessions": {"stream": True, "list_sessions": True, "watch_sessions": True},
                "cancellation": {"cancel_session": True},
                "progress": {"progress": True},
                "mode_registry": {"list_modes": True},
                "policy_registry": {
                    "register_policy": self.settings.fixed_policies is None,
                    "list_policies": True,
                    "list_changed": True,
                },
            },
            supported_modes=list(MODES),
        )

    async def ListModes(self, request: pb.ListModesRequest, context: Any) -> pb.ListModesResponse:
        return pb.ListModesResponse(modes=[mode.descriptor for mode in MODES.values()])
