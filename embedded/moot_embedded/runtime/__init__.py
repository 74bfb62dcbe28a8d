"""An in-memory MACP runtime that accepts and refuses what the Rust `macp-runtime` does."""

from moot_embedded.runtime.server import serve
from moot_embedded.runtime.settings import RuntimeSettings

__all__ = ["RuntimeSettings", "serve"]
