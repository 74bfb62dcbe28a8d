"""The suite itself, pointed at a real runtime that has TLS, tokens and someone else's work on it."""

import json
import os
import re
import subprocess
import sys

import grpc
import pytest

from tests.runtime.client import Client, state_name
from tests.support.parts import REPOSITORY, real_runtime

SENDERS = [f"agent://acme/{number}" for number in range(6)]
TOKENS = [
    {"token": f"secret-{sender}", "sender": sender, "can_manage_mode_registry": True} for sender in (*SENDERS, "other")
]
SUBJECTS = ("sessions", "streams", "extensions", "receipts", "what_if", "policies", "modes")


def registries(client):
    policies = client.call("ListPolicies", "secret-other").descriptors
    return sorted(policy.policy_id for policy in policies), client.call("ListExtModes").modes


@pytest.mark.parametrize("count", [1, 6])
def test_the_suite_runs_on_a_hosted_runtime_and_leaves_nothing(count, tls_env, tmp_path):
    certificate = tmp_path / "certificate.pem"
    env = tls_env | {"MACP_ALLOW_INSECURE": None, "MACP_AUTH_TOKENS_JSON": json.dumps(TOKENS)}
    with (
        real_runtime(tmp_path, **env) as server,
        grpc.secure_channel(server.address, grpc.ssl_channel_credentials(certificate.read_bytes())) as channel,
    ):
        other = Client(server.address, channel)
        theirs = other.start(sender="other", token="secret-other", ttl_ms=600_000)
        assert other.register({}, "secret-other").ok
        before = registries(other)
        settings = {
            "MACP_TEST_ENDPOINT": server.address,
            "MACP_TEST_TLS": "1",
            "MACP_TEST_AUTH_TOKEN": ",".join(entry["token"] for entry in TOKENS[:count]),
            "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(certificate),
            "MOOT_FORBID_SKIPS": "",
        }
        files = [f"tests/runtime/test_{subject}.py" for subject in SUBJECTS]
        command = [sys.executable, "-m", "pytest", "-q", "-k", "hosted", "--basetemp", tmp_path / "inner", *files]
        result = subprocess.run(
            command, env=os.environ | settings, cwd=REPOSITORY, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stdout + result.stderr
        assert int(re.search(r"(\d+) passed", result.stdout)[1]) >= 15
        assert ("needs a token for another sender" in result.stdout) == (count == 1)
        unended = [s.session_id for s in other.sessions("secret-other") if state_name(s.state) in ("OPEN", "SUSPENDED")]
        assert (unended, registries(other)) == ([theirs], before)
