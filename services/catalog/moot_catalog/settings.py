from pathlib import Path
from typing import Annotated

from msgspec import Meta, field

from moot_catalog.roots import default_packs
from moot_shared.settings import Settings


class CatalogSettings(Settings, frozen=True, kw_only=True):
    packs_dir: Path = field(default_factory=default_packs)
    registry_cache_ttl_ms: Annotated[int, Meta(ge=0)] = 0
    redis_url: str | None = None
    compiler_url: str | None = None
    example_agent_python_path: str = "python3"
    example_agent_node_path: str = "node"
