"""Who is calling, and what their token lets them do."""

import asyncio
import http.client
import logging
import math
import time
import urllib.request
from collections.abc import Mapping
from typing import Annotated, Any

import jwt
import msgspec

from moot_embedded.runtime.refusals import Code, Refusal

log = logging.getLogger(__name__)

EXPIRY_LEEWAY_SECS = 60
STALE_KEYS_GRACE_SECS = 3600
MAX_REMEMBERED_TOKENS = 2048
MAX_KEY_SET_BYTES = 1_048_576


class Identity(msgspec.Struct, frozen=True):
    sender: str
    allowed_modes: frozenset[str] | None = None
    can_start_sessions: bool = True
    max_open_sessions: Annotated[int, msgspec.Meta(ge=0)] | None = None
    can_manage_mode_registry: bool = False
    is_observer: bool = False


class JwtSettings(msgspec.Struct, frozen=True):
    issuer: str
    audience: str
    algorithms: tuple[str, ...]
    keys: tuple[jwt.PyJWK, ...]
    keys_url: str | None
    keys_ttl_secs: int


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]


class _Claims(msgspec.Struct):
    sub: str
    exp: float
    macp_scopes: dict[str, Any] | None = None


class _StaticToken(Identity, frozen=True, kw_only=True):
    token: str


class _StaticTokens(msgspec.Struct):
    tokens: list[_StaticToken]


def parse_keys(text: str | bytes) -> tuple[jwt.PyJWK, ...]:
    try:
        return tuple(jwt.PyJWKSet(msgspec.json.decode(text, type=_KeySet).keys).keys)
    except (jwt.PyJWTError, msgspec.MsgspecError, KeyError, TypeError) as error:
        raise ValueError(f"not a JSON Web Key Set with a usable key ({error})") from error


def parse_static_tokens(text: str) -> dict[str, Identity]:
    parsed = msgspec.json.Decoder(list[_StaticToken] | _StaticTokens).decode(text)
    entries = parsed if isinstance(parsed, list) else parsed.tokens
    if not entries:
        raise ValueError("the list has no tokens")
    # Here an empty list allows every mode; in a JWT it allows none.
    return {entry.token: msgspec.structs.replace(entry, allowed_modes=entry.allowed_modes or None) for entry in entries}


def _fetch_keys(url: str) -> tuple[jwt.PyJWK, ...]:
    # The keys are usually on loopback, which a proxy from the environment could not reach.
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5) as response:
        return parse_keys(response.read(MAX_KEY_SET_BYTES))


class JwtVerifier:
    def __init__(self, settings: JwtSettings) -> None:
        self._settings = settings
        self._keys = settings.keys
        self._keys_fresh_until = -math.inf if settings.keys_url else math.inf
        self._refreshing = asyncio.Lock()
        self._verified: dict[str, tuple[Identity, float]] = {}

    async def identify(self, token: str) -> Identity:
        if self._settings.keys_url and time.monotonic() >= self._keys_fresh_until:
            await self._refresh_keys(self._settings.keys_url)
        if token not in self._verified:
            self._verified[token] = self._verify(token)
            if len(self._verified) > MAX_REMEMBERED_TOKENS:
                del self._verified[next(iter(self._verified))]
        identity, expires_at = self._verified[token]
        if time.time() > expires_at + EXPIRY_LEEWAY_SECS:
            raise Refusal(Code.UNAUTHENTICATED, "the token has expired")
        return identity

    async def _refresh_keys(self, url: str) -> None:
        async with self._refreshing:
            if time.monotonic() < self._keys_fresh_until:
                return
            try:
                # In a thread, since this very loop may be the one that serves the URL.
                self._keys = await asyncio.to_thread(_fetch_keys, url)
            except (OSError, ValueError, http.client.HTTPException) as error:
                log.warning("cannot fetch the keys at MACP_AUTH_JWKS_URL: %s", error)
                if time.monotonic() >= self._keys_fresh_until + STALE_KEYS_GRACE_SECS:
                    raise Refusal(Code.UNAUTHENTICATED, "the runtime cannot fetch the issuer's keys") from error
            else:
                self._keys_fresh_until = time.monotonic() + self._settings.keys_ttl_secs
                self._verified.clear()  # A withdrawn key takes its tokens with it.

    def _verify(self, token: str) -> tuple[Identity, float]:
        try:
            claims = msgspec.convert(self._signed_claims(token), _Claims)
            scopes = {name: value for name, value in (claims.macp_scopes or {}).items() if value is not None}
            return msgspec.convert(scopes | {"sender": claims.sub}, Identity), claims.exp
        except (jwt.PyJWTError, msgspec.ValidationError) as error:
            raise Refusal(Code.UNAUTHENTICATED, f"the token is not valid: {error}") from error

    def _signed_claims(self, token: str) -> dict[str, Any]:
        header = jwt.get_unverified_header(token)
        named = [key for key in self._keys if key.key_id and key.key_id == header.get("kid")]
        for key in named or self._keys:
            if key.algorithm_name != header.get("alg"):
                continue
            try:
                return jwt.decode(
                    token,
                    key,
                    algorithms=self._settings.algorithms,
                    issuer=self._settings.issuer,
                    audience=self._settings.audience,
                    # `identify` checks expiry on every call. The real runtime ignores the other two.
                    options={"verify_exp": False, "verify_nbf": False, "verify_iat": False},
                )
            except jwt.InvalidSignatureError:
                continue
        raise jwt.InvalidSignatureError("none of the issuer's keys signed it")


class Authenticator:
    def __init__(self, jwt_settings: JwtSettings | None, static_tokens: Mapping[str, Identity]) -> None:
        self._verifier = JwtVerifier(jwt_settings) if jwt_settings else None
        self._static_tokens = static_tokens
        self.checks_tokens = bool(jwt_settings or static_tokens)

    async def identify(self, context: Any) -> Identity:
        """The identity behind a gRPC call."""
        metadata = dict(context.invocation_metadata())
        scheme, _, token = metadata.get("authorization", "").partition(" ")
        if scheme != "Bearer":
            token = metadata.get("x-macp-token", "")
        elif self._verifier and "." in token:
            return await self._verifier.identify(token)
        if token and not self.checks_tokens:
            return Identity(token, can_manage_mode_registry=True)
        if token not in self._static_tokens:
            raise Refusal(Code.UNAUTHENTICATED, "send a valid token as `authorization: Bearer TOKEN`")
        return self._static_tokens[token]
