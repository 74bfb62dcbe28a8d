"""Settings, read from environment variables that are named as the fields are, in upper case."""

import ipaddress
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta

from moot_shared.errors import Code, MootError

_SWITCHES = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """What all three services share."""

    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 3000
    auth_api_keys: tuple[str, ...] = ()
    cors_origin: tuple[str, ...] = ("http://localhost:3000",)
    log_level: Literal["debug", "verbose", "log", "info", "warn", "warning", "error"] = "info"
    moot_log_format: Literal["text", "json"] = "text"

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> Self:
        """An empty variable counts as unset. A value that makes no sense is refused, never ignored."""
        values: dict[str, Any] = {}
        for field in msgspec.structs.fields(cls):
            name = field.name.upper()
            if text := env.get(name) or _from_file(env, f"{name}_FILE"):
                try:
                    values[field.name] = _parse(text, field.type)
                except (ValueError, msgspec.ValidationError) as error:
                    raise MootError(Code.INVALID_CONFIG, f"{name} is not valid: {error}") from error
        return cls(**values)

    def __post_init__(self) -> None:
        if not self.auth_api_keys and not is_loopback(self.host):
            raise MootError(
                Code.INVALID_CONFIG,
                f"refusing to listen on {self.host} without API keys: set AUTH_API_KEYS, or leave HOST at 127.0.0.1",
            )

    @property
    def neighbour_key(self) -> str | None:
        """The key that this service presents to the other two."""
        return next(iter(self.auth_api_keys), None)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def local_url(host: str, port: int) -> str:
    """The address at which this machine reaches a server that is bound to that host."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _from_file(env: Mapping[str, str], variable: str) -> str | None:
    """Secrets are usually mounted as files."""
    try:
        return Path(env[variable]).read_text().strip() if env.get(variable) else None
    except (OSError, ValueError) as error:
        raise MootError(Code.INVALID_CONFIG, f"{variable} names a file that cannot be read: {error}") from error


def _parse(text: str, kind: type) -> object:
    if kind is bool:
        if text.strip().lower() not in _SWITCHES:
            raise ValueError("expected true or false")
        return _SWITCHES[text.strip().lower()]
    if kind == tuple[str, ...]:
        if items := tuple(item for part in text.split(",") if (item := part.strip())):
            return items
        raise ValueError("expected values separated by commas, and found none")
    if getattr(kind, "__origin__", None) is dict:
        return msgspec.json.decode(text, type=kind)
    return msgspec.convert(text.strip(), kind, strict=False, dec_hook=lambda path_type, value: path_type(value))
