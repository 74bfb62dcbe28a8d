"""The bases of every contract."""

import hashlib
from typing import Any

import msgspec

JsonObject = dict[str, Any]


class Wire(msgspec.Struct, frozen=True, rename="camel"):
    """camelCase on the wire, with every field present."""


class Sparse(Wire, frozen=True, omit_defaults=True):
    """Leaves out fields that hold their default, as the playground leaves out undefined ones."""


def digest(value: object) -> str:
    """The SHA-256 of a value's JSON, whatever the order of its keys."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
