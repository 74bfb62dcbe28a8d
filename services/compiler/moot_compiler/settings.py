"""The compiler's settings."""

from typing import Annotated

from msgspec import Meta

from moot_shared.errors import Code, MootError
from moot_shared.settings import Settings


class CompilerSettings(Settings, frozen=True, kw_only=True):
    catalog_url: str = "http://127.0.0.1:3000"
    redis_url: str | None = None
    registry_cache_ttl_ms: Annotated[int, Meta(ge=0)] = 0
    node_env: str = "development"  # the playground's name for the `environment` label in a session's metadata

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.catalog_url.startswith(("http://", "https://")):
            raise MootError(Code.INVALID_CONFIG, "CATALOG_URL is not valid: it must start with http:// or https://")
