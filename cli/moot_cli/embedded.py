"""The embedded runtime, which knows nothing of Moot's errors, with its refusals translated."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

from moot_embedded.runtime import RuntimeSettings, serve
from moot_shared.errors import Code, MootError


@asynccontextmanager
async def embedded_runtime(env: Mapping[str, str]) -> AsyncIterator[str]:
    async with AsyncExitStack() as cleanup:
        try:
            address = await cleanup.enter_async_context(serve(RuntimeSettings.from_env(env)))
        except (ValueError, OSError) as error:
            raise MootError(Code.INVALID_CONFIG, str(error)) from error
        yield address
