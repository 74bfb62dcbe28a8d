"""What every run of one hosting process shares."""

from typing import NamedTuple

from moot_hosting.bridges.control_plane import ControlPlane
from moot_hosting.macp.connection import Runtime
from moot_hosting.providers.process import ProcessProvider
from moot_hosting.settings import HostingSettings
from moot_hosting.store.sqlite import SqliteStore
from moot_hosting.tokens.scopes import Minter


class Facilities(NamedTuple):
    settings: HostingSettings
    store: SqliteStore
    minter: Minter
    runtime: Runtime
    provider: ProcessProvider
    control_plane: ControlPlane | None
