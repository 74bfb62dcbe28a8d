"""The real runtime's `MACP_*` variables, decoded once."""

import ipaddress
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from moot_embedded.runtime.identity import Identity, JwtSettings, parse_keys, parse_static_tokens
from moot_embedded.runtime.policies import Policy, load_policies
from moot_embedded.runtime.receipts import ReceiptSettings, parse_retired_keys, parse_signer

T = TypeVar("T")


class RuntimeSettings(msgspec.Struct, frozen=True, kw_only=True):
    host: str
    port: int
    tls_key_and_certificate: tuple[bytes, bytes] | None
    jwt: JwtSettings | None
    static_tokens: Mapping[str, Identity]
    fixed_policies: tuple[Policy, ...] | None
    receipts: ReceiptSettings
    max_payload_bytes: int
    session_starts_per_minute: int
    messages_per_minute: int
    max_concurrent_streams: int
    default_page_size: int
    max_page_size: int
    cleanup_interval_secs: int
    retention_secs: int
    compact_ended_sessions: bool

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> Self:
        """Raises ValueError, naming the variable, where the real runtime would carry on with a default."""
        host, port = _read(env, "BIND_ADDR", _address) or ("127.0.0.1", 50051)
        settings = cls(
            host=host,
            port=port,
            tls_key_and_certificate=_tls(env),
            jwt=_jwt(env),
            static_tokens=_read(env, "AUTH_TOKENS_JSON", parse_static_tokens)
            or _read(env, "AUTH_TOKENS_FILE", lambda path: parse_static_tokens(_text(path)))
            or {},
            fixed_policies=_read(env, "POLICIES_DIR", lambda path: load_policies(Path(path))),
            receipts=_receipts(env),
            max_payload_bytes=_number(env, "MAX_PAYLOAD_BYTES", 1_048_576),
            session_starts_per_minute=_number(env, "SESSION_START_LIMIT_PER_MINUTE", 60),
            messages_per_minute=_number(env, "MESSAGE_LIMIT_PER_MINUTE", 600),
            max_concurrent_streams=_number(env, "MAX_CONCURRENT_STREAMS", 128, least=1),
            default_page_size=_number(env, "LIST_SESSIONS_DEFAULT_PAGE_SIZE", 100, least=1),
            max_page_size=_number(env, "LIST_SESSIONS_MAX_PAGE_SIZE", 1000, least=1),
            cleanup_interval_secs=_number(env, "CLEANUP_INTERVAL_SECS", 60, least=1),
            retention_secs=_number(env, "SESSION_RETENTION_SECS", 3600),
            compact_ended_sessions=_switch(env, "COMPACT_TERMINAL_LOGS", True) and not _switch(env, "MEMORY_ONLY"),
        )
        insecure = _switch(env, "ALLOW_INSECURE")
        if not ipaddress.ip_address(host.strip("[]")).is_loopback:
            if not (settings.jwt or settings.static_tokens):
                raise ValueError(
                    f"MACP_BIND_ADDR: without authentication the runtime listens on loopback only, not on {host}. "
                    "Use 127.0.0.1, or set MACP_AUTH_ISSUER and MACP_AUTH_JWKS_URL."
                )
            if not (settings.tls_key_and_certificate or insecure):
                raise ValueError(
                    f"MACP_BIND_ADDR: tokens sent to {host} would travel unencrypted. "
                    "Set MACP_TLS_CERT_PATH and MACP_TLS_KEY_PATH, or MACP_ALLOW_INSECURE=1."
                )
        return settings


def _read(env: Mapping[str, str], name: str, parse: Callable[[str], T]) -> T | None:
    text = env.get(f"MACP_{name}", "").strip()
    try:
        return parse(text) if text else None
    except (ValueError, OSError, msgspec.MsgspecError) as error:
        raise ValueError(f"MACP_{name}: {error}") from error


def _number(env: Mapping[str, str], name: str, default: int, least: int = 0) -> int:
    text = _read(env, name, str) or str(default)
    if not text.isdecimal() or int(text) < least:
        raise ValueError(f"MACP_{name}: expected a whole number of {least} or more, got {text!r}")
    return int(text)


def _switch(env: Mapping[str, str], name: str, default: bool = False) -> bool:
    text = _read(env, name, str.lower)
    if text not in (None, "0", "1", "false", "true"):
        raise ValueError(f"MACP_{name}: expected 1 or 0, got {text!r}")
    return text in ("1", "true") if text else default


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"expected an IP address and a port, such as 127.0.0.1:50051, got {text!r}")
    address = ipaddress.ip_address(host.strip("[]"))
    return f"[{address}]" if address.version == 6 else str(address), int(port)


def _tls(env: Mapping[str, str]) -> tuple[bytes, bytes] | None:
    key, certificate = (
        _read(env, f"TLS_{part}_PATH", lambda path: Path(path).read_bytes()) for part in ("KEY", "CERT")
    )
    if key is None and certificate is None:
        return None
    if not (key and certificate):
        raise ValueError("MACP_TLS_CERT_PATH and MACP_TLS_KEY_PATH go together, and each names a PEM file")
    return key, certificate


def _jwt(env: Mapping[str, str]) -> JwtSettings | None:
    issuer = _read(env, "AUTH_ISSUER", str)
    keys, url = _read(env, "AUTH_JWKS_JSON", parse_keys), _read(env, "AUTH_JWKS_URL", _web_address)
    if not (issuer or keys or url):
        return None
    if not (issuer and (keys or url)):
        raise ValueError("MACP_AUTH_ISSUER and one of MACP_AUTH_JWKS_URL and MACP_AUTH_JWKS_JSON go together: set both")
    return JwtSettings(
        issuer=issuer,
        audience=_read(env, "AUTH_AUDIENCE", str) or "macp-runtime",
        algorithms=_read(env, "AUTH_JWT_ALGS", _algorithms) or ("RS256", "ES256"),
        keys=keys or (),
        keys_url=None if keys else url,
        keys_ttl_secs=_number(env, "AUTH_JWKS_TTL_SECS", 300),
    )


def _receipts(env: Mapping[str, str]) -> ReceiptSettings:
    kid, runtime_id = _read(env, "RECEIPT_SIGNING_KID", str), _read(env, "RUNTIME_ID", str)
    filed = _read(env, "RECEIPT_SIGNING_KEY_PATH", lambda path: parse_signer(_text(path), kid))
    inline = _read(env, "RECEIPT_SIGNING_KEY", lambda text: parse_signer(text, kid))
    if filed and inline:
        raise ValueError("MACP_RECEIPT_SIGNING_KEY_PATH and MACP_RECEIPT_SIGNING_KEY are both set: set one")
    signer = filed or inline
    if kid and not signer:
        raise ValueError("MACP_RECEIPT_SIGNING_KID names no key: set MACP_RECEIPT_SIGNING_KEY_PATH too")
    if signer and not runtime_id:
        raise ValueError("MACP_RUNTIME_ID: signed receipts name their issuer, so set it to a name for this runtime")
    retired = _read(env, "RECEIPT_PUBLIC_KEYS_PATH", lambda path: parse_retired_keys(_text(path), signer))
    return ReceiptSettings(runtime_id or "moot-embedded", signer, retired or ())


def _text(path: str) -> str:
    return Path(path).read_text("utf-8-sig")


def _web_address(text: str) -> str:
    if not text.startswith(("http://", "https://")):
        raise ValueError("expected a URL that starts with http:// or https://")
    return text


def _algorithms(text: str) -> tuple[str, ...]:
    names = tuple(name.strip().upper() for name in text.split(","))
    if not {"RS256", "ES256", "HS256"}.issuperset(names):
        raise ValueError(f"expected some of RS256, ES256 and HS256, separated by commas, got {text!r}")
    return names
