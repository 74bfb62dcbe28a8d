"""The HTTP plumbing that the three services share."""

from moot_shared.web.bodies import documented_body, read_json
from moot_shared.web.json_route import JsonRoute
from moot_shared.web.service import create_service

__all__ = ["JsonRoute", "create_service", "documented_body", "read_json"]
