"""The mode registry's RPCs. Reading it needs no token."""

from typing import Any

from macp.v1 import core_pb2 as pb

from moot_embedded.runtime.calls.base import Calls
from moot_embedded.runtime.feeds import Feed
from moot_embedded.runtime.refusals import Code, require


class ModeCalls(Calls):
    async def ListModes(self, request: pb.ListModesRequest, context: Any) -> pb.ListModesResponse:
        return pb.ListModesResponse(modes=self.kernel.modes.standard())

    async def ListExtModes(self, request: pb.ListExtModesRequest, context: Any) -> pb.ListExtModesResponse:
        return pb.ListExtModesResponse(modes=self.kernel.modes.extensions())

    async def RegisterExtMode(self, request: pb.RegisterExtModeRequest, context: Any) -> pb.RegisterExtModeResponse:
        await self.require_registrar(context)
        require(request.HasField("mode_descriptor"), "the request has no mode_descriptor", Code.INVALID_REQUEST)
        try:
            self.kernel.modes.register(request.mode_descriptor)
        except ValueError as error:
            return pb.RegisterExtModeResponse(error=str(error))
        return pb.RegisterExtModeResponse(ok=True)

    async def UnregisterExtMode(
        self, request: pb.UnregisterExtModeRequest, context: Any
    ) -> pb.UnregisterExtModeResponse:
        await self.require_registrar(context)
        try:
            self.kernel.modes.unregister(request.mode)
        except ValueError as error:
            return pb.UnregisterExtModeResponse(error=str(error))
        return pb.UnregisterExtModeResponse(ok=True)

    async def WatchModeRegistry(self, request: pb.WatchModeRegistryRequest, context: Any) -> None:
        feed: Feed[None] = self.feeds.open()
        feed.put(None)
        with self.kernel.modes.changes.listening(feed.put):
            async for _ in feed:
                change = {"registry": "modes", "observed_at_unix_ms": self.kernel.now_ms()}
                await context.write(pb.WatchModeRegistryResponse(change=change))
