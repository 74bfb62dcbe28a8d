"""What every run of one hosting process shares."""

from typing import NamedTuple

from moot_hosting.bridges.control_plane import ControlPlane
from moot_hosting.macp.connection import Runtime
from moot_hosting.providers.contract import Provider
from moot_hosting.settings import HostingSettings
from moot_hosting.store.contract import Store
from moot_hosting.tokens.scopes import Minter


class Facilities(NamedTuple):
    settings: HostingSettings
    store: Store
    minter: Minter
    runtime: Runtime
    provider: Provider
    control_plane: ControlPlane | None
