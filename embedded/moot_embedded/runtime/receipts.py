"""Decision receipts (RFC-MACP-0013): a resolved session's commitment, hashed and, given a key, signed."""

import base64
import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import jwt
import msgspec
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from google.protobuf.json_format import MessageToDict
from google.protobuf.unknown_fields import UnknownFieldSet
from jwt.algorithms import OKPAlgorithm
from macp.v1.core_pb2 import CommitmentPayload

from moot_embedded.runtime.refusals import Code, require

# The revision of the real runtime's behaviour that this one follows.
SEMANTICS = {"implementation": "macp-runtime", "rev": 4}

_PRIVATE_MEMBERS = {"d", "p", "q", "dp", "dq", "qi", "oth", "k"}


class Signer(msgspec.Struct, frozen=True):
    key: Ed25519PrivateKey
    kid: str

    def public_key(self) -> dict[str, Any]:
        return {**OKPAlgorithm.to_jwk(self.key.public_key(), True), "kid": self.kid, "alg": "EdDSA", "use": "sig"}


class ReceiptSettings(msgspec.Struct, frozen=True):
    runtime_id: str
    signer: Signer | None
    retired_keys: tuple[dict[str, Any], ...]

    def key_set(self) -> str:
        active = [self.signer.public_key()] if self.signer else []
        kids = {key["kid"] for key in active}
        return _canonical({"keys": active + [key for key in self.retired_keys if key["kid"] not in kids]})


def parse_signer(text: str, kid: str | None) -> Signer:
    """No error quotes the text, which is a secret."""
    try:
        if text.lstrip().startswith("-----BEGIN"):
            jwk: dict[str, Any] = {}
            key: object = load_pem_private_key(text.encode(), None)
        else:
            jwk = msgspec.json.decode(text, type=dict[str, Any])
            # The public half is optional, so it is compared below.
            key = Ed25519PrivateKey.from_private_bytes(base64.urlsafe_b64decode(jwk["d"] + "="))
    except (ValueError, TypeError, KeyError, UnsupportedAlgorithm, msgspec.MsgspecError):
        key = None
    if not isinstance(key, Ed25519PrivateKey) or (jwk and not _is_ed25519(jwk)):
        raise ValueError("expected an Ed25519 private key, as a JWK or as `openssl genpkey -algorithm ed25519` writes")
    own_kid = jwk.get("kid", kid)
    if not (own_kid and isinstance(own_kid, str)):
        raise ValueError("the key has no kid; set MACP_RECEIPT_SIGNING_KID")
    if kid and kid != own_kid:
        raise ValueError(f"the key's kid is {own_kid!r}, but MACP_RECEIPT_SIGNING_KID is {kid!r}")
    signer = Signer(key, own_kid)
    if "x" in jwk and jwk["x"] != signer.public_key()["x"]:
        raise ValueError("the JWK's x is not the public half of its d")
    return signer


def parse_retired_keys(text: str, signer: Signer | None) -> tuple[dict[str, Any], ...]:
    class KeySet(msgspec.Struct):
        keys: list[dict[str, Any]]

    keys: dict[str, dict[str, Any]] = {}
    for key in msgspec.json.decode(text, type=KeySet).keys:
        kid = key.get("kid")
        if not isinstance(kid, str):
            raise ValueError("every key needs a kid")
        if not _PRIVATE_MEMBERS.isdisjoint(key):
            raise ValueError(f"key {kid!r} is private, and these keys are published; keep only its public half")
        if not _is_ed25519(key):
            raise ValueError(f"key {kid!r} is not an Ed25519 key (kty OKP, crv Ed25519)")
        try:
            OKPAlgorithm.from_jwk(key)
        except (jwt.PyJWTError, TypeError) as error:
            raise ValueError(f"key {kid!r} has no valid x") from error
        if kid in keys or (signer and kid == signer.kid and key["x"] != signer.public_key()["x"]):
            raise ValueError(f"kid {kid!r} names more than one key")
        keys[kid] = key
    return tuple(keys.values())


def _is_ed25519(jwk: Mapping[str, Any]) -> bool:
    return (jwk.get("kty"), jwk.get("crv")) == ("OKP", "Ed25519")


def issue(settings: ReceiptSettings, session_id: str, mode: str, wire: bytes, now_ms: int) -> str:
    """The receipt for a Commitment whose payload was `wire`."""
    payload = CommitmentPayload.FromString(wire)
    require(
        not len(UnknownFieldSet(payload)) and not len(UnknownFieldSet(payload.supersedes)),
        "the commitment has fields that its hash would not cover",
        Code.RECEIPT_UNAVAILABLE,
    )
    commitment = MessageToDict(payload, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)
    digest = hashlib.sha256(f"macp-commitment-hash/1:{_canonical(commitment)}".encode())
    body = {
        "receipt_format": "macp-receipt/1",
        "session_id": session_id,
        "mode": mode,
        "commitment": commitment,
        "commitment_hash": f"sha256:{digest.hexdigest()}",
        "commitment_wire_b64": base64.b64encode(wire).decode(),
        "semantics_rev": SEMANTICS,
        "issuer": f"runtime:{settings.runtime_id}",
        "issued_at": datetime.fromtimestamp(now_ms // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    attestations = []
    if signer := settings.signer:
        signed = jwt.api_jws.encode(_canonical(body).encode(), signer.key, "EdDSA", {"kid": signer.kid, "typ": None})
        header, _, signature = signed.split(".")
        attestations.append({"type": "jws", "jws": f"{header}..{signature}"})
    return _canonical(body | {"attestations": attestations})


def _canonical(value: object) -> str:
    """RFC 8785, for values whose keys are ASCII and whose numbers are small and whole."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
