"""Decision receipts, checked with the SDK's verifier."""

import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from jwt.algorithms import OKPAlgorithm
from macp_sdk import verify_receipt

from moot_embedded.runtime import RuntimeSettings
from tests.runtime.client import envelope, failure, new_id, outcome

KEY, OLD_KEY = (ed25519.Ed25519PrivateKey.generate() for _ in range(2))
UNAVAILABLE = ("FAILED_PRECONDITION", "RECEIPT_UNAVAILABLE")
AWKWARD = {
    "reason": 'é "quoted" \\ \n\x1f\x7f\u2028 😀',
    "outcome_positive": False,
    "supersedes": {"session_id": "earlier", "commitment_hash": "sha256:" + "0" * 64},
}


def pem(key):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*form).decode()


def jwk(key, **members):
    return OKPAlgorithm.to_jwk(key, as_dict=True) | members


def receipt(runtime, session, token="lead"):
    return runtime.call("GetDecisionReceipt", token, session_id=session).receipt_json


def decided(runtime, session=None, **commitment):
    session = session or new_id()
    assert [runtime.send(session, kind) for kind in ("SessionStart", "Proposal")] == ["OPEN", "OPEN"]
    assert runtime.send(session, "Commitment", **commitment) == "RESOLVED"
    return session


def published(runtime):
    return json.loads(runtime.call("GetReceiptKeys", "").jwks_json)["keys"]


def test_a_resolved_session_has_a_receipt_that_verifies(runtime):
    session = decided(runtime, **AWKWARD)
    document = json.loads(receipt(runtime, session))
    assert (document["session_id"], document["commitment"]["reason"]) == (session, AWKWARD["reason"])
    capability = runtime.call("Initialize", supported_protocol_versions=["1.0"]).capabilities.decision_receipt
    assert capability.get_decision_receipt
    verdict = verify_receipt(document, {key["kid"]: key["x"] for key in published(runtime)})["verdict"]
    assert verdict == ("attested" if capability.signed else "integrity_only")


def test_every_member_reads_the_same_receipt_and_nobody_else_any(runtime):
    session = decided(runtime)
    assert receipt(runtime, session) == receipt(runtime, session, "ann")
    assert failure(lambda: receipt(runtime, session, "eve")) == ("PERMISSION_DENIED", "FORBIDDEN")


def test_there_is_no_receipt_without_a_commitment_that_can_be_hashed(runtime):
    assert failure(lambda: receipt(runtime, new_id())) == ("NOT_FOUND", "SESSION_NOT_FOUND")
    session = runtime.start()
    assert failure(lambda: receipt(runtime, session)) == UNAVAILABLE
    runtime.send(session, "Proposal")
    commitment = envelope(session, "Commitment")
    commitment.payload += b"\x78\x01"  # Field 15, which the protocol does not define.
    assert outcome(runtime.submit(commitment)) == "RESOLVED"
    assert failure(lambda: receipt(runtime, session)) == UNAVAILABLE


def test_a_signed_receipt_is_attested_and_retired_keys_stay_published(launch, tmp_path):
    retired = jwk(OLD_KEY.public_key(), kid="old")
    (tmp_path / "key.pem").write_text(pem(KEY))
    (tmp_path / "retired.json").write_text(json.dumps({"keys": [retired, jwk(KEY.public_key(), kid="new")]}))
    runtime = launch(
        MACP_RECEIPT_SIGNING_KEY_PATH=str(tmp_path / "key.pem"),
        MACP_RECEIPT_SIGNING_KID="new",
        MACP_RECEIPT_PUBLIC_KEYS_PATH=str(tmp_path / "retired.json"),
        MACP_RUNTIME_ID="acme",
    )
    active = jwk(KEY.public_key(), kid="new", alg="EdDSA", use="sig")
    assert published(runtime) == [active, retired]
    document, trusted = json.loads(receipt(runtime, decided(runtime, **AWKWARD))), {"new": active["x"]}
    assert (document["issuer"], verify_receipt(document, trusted)["verdict"]) == ("runtime:acme", "attested")
    assert verify_receipt(document | {"session_id": new_id()}, trusted)["verdict"] != "attested"


def test_both_runtimes_issue_the_same_bytes(launch_kind):
    env = {"MACP_RECEIPT_SIGNING_KEY": json.dumps(jwk(KEY, kid="k1")), "MACP_RUNTIME_ID": "acme"}
    runtimes = [launch_kind(kind, **env) for kind in ("embedded", "real")]
    for _ in range(20):  # A receipt says in which second it was issued.
        session = new_id()
        for runtime in runtimes:
            decided(runtime, session, **AWKWARD)
        ours, theirs = (receipt(runtime, session) for runtime in runtimes)
        if json.loads(ours)["issued_at"] == json.loads(theirs)["issued_at"]:
            break
    assert ours == theirs


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"RECEIPT_SIGNING_KEY": ""}, "KID names no key"),
        ({"RECEIPT_SIGNING_KID": ""}, "has no kid"),
        ({"RUNTIME_ID": ""}, "MACP_RUNTIME_ID"),
        ({"RECEIPT_SIGNING_KEY": "secret"}, "expected an Ed25519"),
        ({"RECEIPT_SIGNING_KEY": pem(ec.generate_private_key(ec.SECP256R1()))}, "expected an Ed25519"),
        ({"RECEIPT_SIGNING_KEY": json.dumps(jwk(KEY, kid="k2"))}, "kid is 'k2'"),
        ({"RECEIPT_SIGNING_KEY": json.dumps(jwk(KEY, x=jwk(OLD_KEY)["x"]))}, "not the public half"),
        ({"RECEIPT_PUBLIC_KEYS_PATH": [jwk(OLD_KEY, kid="old")]}, "is private"),
        ({"RECEIPT_PUBLIC_KEYS_PATH": [jwk(OLD_KEY.public_key(), kid="k1")]}, "more than one key"),
        ({"RECEIPT_PUBLIC_KEYS_PATH": [jwk(OLD_KEY.public_key(), kid="old", x="AA")]}, "no valid x"),
    ],
)
def test_the_embedded_runtime_names_a_bad_signing_setting(env, message, tmp_path):
    if keys := env.get("RECEIPT_PUBLIC_KEYS_PATH"):
        (tmp_path / "keys.json").write_text(json.dumps({"keys": keys}))
        env = {"RECEIPT_PUBLIC_KEYS_PATH": str(tmp_path / "keys.json")}
    usual = {"RECEIPT_SIGNING_KEY": pem(KEY), "RECEIPT_SIGNING_KID": "k1", "RUNTIME_ID": "acme"}
    with pytest.raises(ValueError, match=message):
        RuntimeSettings.from_env({f"MACP_{name}": value for name, value in (usual | env).items()})
