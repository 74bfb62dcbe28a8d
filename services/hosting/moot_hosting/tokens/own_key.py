"""Tokens signed with hosting's own ES256 key."""

import contextlib
import os
import tempfile
import time
import uuid
from collections.abc import Iterable
from pathlib import Path

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm

from moot_shared.contracts.wire import JsonObject, digest
from moot_shared.errors import Code, MootError


class OwnKey:
    def __init__(self, path: Path, issuer: str, audience: str, published: Iterable[Path] = ()) -> None:
        """`published` are keys that will sign next or signed until lately. Runtimes learn of a key only in time."""
        self._key = _read_key(path)
        self._jwk = _public_jwk(self._key)
        self._jwks = {jwk["kid"]: jwk for jwk in (self._jwk, *(_public_jwk(_read_key(each)) for each in published))}
        self._claims = {"iss": issuer, "aud": audience}

    async def mint(self, sender: str, scopes: JsonObject, seconds: int) -> str:
        now = int(time.time())
        claims = {"sub": sender, "iat": now, "exp": now + seconds, "jti": uuid.uuid4().hex, "macp_scopes": scopes}
        return jwt.encode(self._claims | claims, self._key, "ES256", {"kid": self._jwk["kid"]})

    def jwks(self) -> JsonObject:
        return {"keys": list(self._jwks.values())}

    async def aclose(self) -> None:
        pass


def ensure_key(path: Path) -> Path:
    """Make a key unless there is one. Stacks that start together end up with the same one."""
    if not path.exists():
        pem = ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as draft, contextlib.suppress(FileExistsError):
            draft.write(pem)
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path


def _public_jwk(key: ec.EllipticCurvePrivateKey) -> JsonObject:
    public = ECAlgorithm.to_jwk(key.public_key(), as_dict=True)
    return public | {"kid": digest(public)[:16], "alg": "ES256", "use": "sig"}


def _read_key(path: Path) -> ec.EllipticCurvePrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except (OSError, ValueError, TypeError) as error:
        raise MootError(Code.INVALID_CONFIG, f"cannot read the signing key {path}: {error}") from error
    if not (isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1)):
        raise MootError(Code.INVALID_CONFIG, f"the signing key {path} must be a P-256 private key, for ES256")
    return key
