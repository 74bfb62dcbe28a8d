"""What only the Rust runtime and separate processes can show."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack, suppress

import pytest
import redis
import yaml

from tests.cli.shell import Shell
from tests.hosting.conftest import PACKS
from tests.support.parts import program, real_runtime
from tests.support.stack import Api, stack, trusting, using
from tests.support.waiting import free_port, until

VETO = {"bob": {"say": "BLOCK"}}


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_restart_in_mid_run_gives_no_decision_and_the_next_run_is_governed_again(tmp_path, ending):
    with stack(tmp_path, "real", PACKS_DIR=PACKS) as api:
        run = api.submit(template="deadlock", inputs=VETO | {"ann": {"gate": str(tmp_path / "go")}})
        api.hear(run, "Objection", "bob")
        getattr(api.runtime, ending)()
        api.runtime.start()
        (tmp_path / "go").touch()
        ended = api.wait(run)
        assert (ended["status"], ended["outcome"]) == ("failed", None)
        assert ended["error"]["errorCode"] == "RUNTIME_UNAVAILABLE"
        assert api.outcome(template="deadlock", inputs=VETO)["action"] == "undecided"


def test_a_runtime_that_is_down_fails_runs_and_readiness_until_it_is_back(tmp_path):
    with stack(tmp_path, "real", PACKS_DIR=PACKS) as api:
        api.runtime.kill()
        assert api.http.get("/readyz").status_code == 503
        assert "MACP_RUNTIME_ADDRESS" in api.run()["error"]["message"]
        api.runtime.start()
        assert api.http.get("/readyz").status_code == 200
        assert api.outcome()["action"] == "approve"


def test_queued_runs_outlast_a_restart(tmp_path):
    with stack(tmp_path, "real", PACKS_DIR=PACKS, MOOT_RUN_SLOTS="2") as api:
        live = api.submit(inputs={"ann": {"gate": "/no/such/file"}})
        api.hear(live, "Evaluation", "bob")
        api.runtime.kill()
        assert api.wait(live)["status"] == "failed"
        waiting = [api.submit() for _ in range(5)]
        until(lambda: api.get(waiting[1])["status"] != "queued")
        api.runtime.start()
        assert [api.wait(run)["status"] for run in waiting] == ["completed"] * 5


def test_a_recorded_commitment_stands_whatever_happens_to_an_agent_next(tmp_path):
    with stack(tmp_path, "real", PACKS_DIR=PACKS) as api:
        run = api.submit(inputs={"ann": {"gate": str(tmp_path / "go")}})
        api.hear(run, "Evaluation", "bob", "agent://cy")
        os.kill(chair := api.get(run)["agents"][3]["pid"], signal.SIGSTOP)
        (tmp_path / "go").touch()
        api.hear(run, "Vote", "ann", "bob", "agent://cy")
        os.kill(bob := api.get(run)["agents"][1]["pid"], signal.SIGSTOP)
        os.kill(chair, signal.SIGCONT)
        api.hear(run, "Commitment", "chair")
        with suppress(ProcessLookupError):
            os.kill(bob, signal.SIGKILL)
        assert api.wait(run)["outcome"]["action"] == "approve"


def test_a_runtime_that_trusts_another_issuer_is_explained(tmp_path):
    with stack(tmp_path, "real", PACKS_DIR=PACKS, MACP_AUTH_ISSUER="someone-else") as api:
        assert "MACP_AUTH_ISSUER" in api.run()["error"]["message"]


def test_a_read_only_registry_is_used_only_where_its_rules_match(tmp_path):
    (tmp_path / "held").mkdir()
    with open(f"{PACKS}/jury/policies/veto.yaml") as file:
        veto = yaml.safe_load(file) | {"description": ""}
    for policy in (veto, veto | {"policy_id": "policy.jury.deadlock"}):
        (tmp_path / "held" / f"{policy['policy_id']}.json").write_text(json.dumps(policy))
    with stack(tmp_path, "real", {"MACP_POLICIES_DIR": str(tmp_path / "held")}, PACKS_DIR=PACKS) as api:
        assert api.outcome(inputs=VETO)["action"] == "decline"
        assert "holds other rules" in api.run(template="deadlock")["error"]["message"]


def test_the_runtime_is_reached_over_tls_by_default(tmp_path):
    certificate, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=runtime",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    openssl = program("openssl", "to make a certificate")
    subprocess.run([openssl, *request, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = {"MACP_TLS_CERT_PATH": certificate, "MACP_TLS_KEY_PATH": key, "MACP_ALLOW_INSECURE": None}
    defaults = {"MACP_RUNTIME_TLS": "", "MACP_RUNTIME_ALLOW_INSECURE": ""}
    with stack(tmp_path, "real", tls, PACKS_DIR=PACKS, MACP_RUNTIME_CA_FILE=certificate, **defaults) as api:
        assert api.outcome()["action"] == "approve"


def test_three_separate_services_with_redis_decide_the_fraud_scenario(tmp_path, redis_server):
    shell = Shell(tmp_path, REDIS_URL=redis_server.url, AUTH_API_KEYS="shared-key")
    port = free_port()
    with ExitStack() as running:
        runtime = running.enter_context(real_runtime(tmp_path, **trusting(port)))
        catalog = running.enter_context(shell.server("serve", "catalog"))
        compiler = running.enter_context(shell.server("serve", "compiler", CATALOG_URL=catalog.url))
        hosting = shell.server("serve", "hosting", port=port, COMPILER_URL=compiler.url, **using(runtime))
        api = Api(running.enter_context(hosting).url, **{"x-api-key": "shared-key"})
        run = api.run("fraud/high-value-new-device@1.0.0", headers={"x-correlation-id": "one-request"})
    assert run["outcome"]["action"] == "approve"
    with redis.Redis.from_url(redis_server.url) as cache:
        assert cache.keys(f"*{run['snapshotDigest']}")
    assert all("one-request" in service.log.read_text() for service in (compiler, hosting))
