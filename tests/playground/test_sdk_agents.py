"""Workers on the plain MACP SDK, described by the playground's manifests."""

import json
import os
import shutil
import subprocess

import pytest

from tests.playground.conftest import PROJECT
from tests.playground.test_odd_packs import ODD
from tests.support.parts import program
from tests.support.stack import stack


def votes(outcome):
    return {vote["participantId"]: vote["vote"] for vote in outcome["votes"]}


def told(api, run, participant):
    return next(json.loads(line) for line in api.log(run, participant).splitlines() if line.startswith("{"))


def test_specialists_get_the_playgrounds_bootstrap_and_vote_beside_the_kit(api):
    run = api.run(ODD, "sdk-specialists")
    assert run["status"] == "completed", run["error"]
    assert run["outcome"]["action"] == "approve"
    assert votes(run["outcome"]) == {"yes": "APPROVE", "no": "REJECT", "clerk": "APPROVE"}
    yes = told(api, run, "yes")
    assert yes["variables"].pop("MACP_BOOTSTRAP_FILE")
    assert yes["variables"] == {
        "DESK": "front",
        "EXAMPLE_AGENT_ENTRYPOINT": "agents/workers/voter.py",
        "MACP_AGENT_EXECUTION": "deterministic",
        "MACP_CANCEL_CALLBACK_HOST": "",
        "MACP_CANCEL_CALLBACK_PATH": "",
        "MACP_CANCEL_CALLBACK_PORT": "",
        "MACP_FRAMEWORK": "custom",
        "MACP_LOG_LEVEL": "info",
        "MACP_PARTICIPANT_ID": "yes",
        "MACP_RUN_ID": run["runId"],
        "MACP_RUNTIME_ADDRESS": yes["bootstrap"]["runtime_url"],
        "MACP_RUNTIME_ALLOW_INSECURE": "true",
        "MACP_RUNTIME_TLS": "false",
        "MACP_RUNTIME_TOKEN": True,
        "MACP_SESSION_ID": run["sessionId"],
    }
    assert "initiator" not in yes["bootstrap"]
    assert yes["bootstrap"]["metadata"]["session_context"] == {"note": "hello", "count": 7}
    assert told(api, run, "no")["folder"] == "agents"


def test_an_initiator_starts_the_session_and_commits(api):
    outcome = api.outcome(ODD, "sdk-initiator")
    assert outcome["action"] == "ship"
    assert votes(outcome) == {"yes": "APPROVE", "clerk": "APPROVE"}


@pytest.mark.parametrize("template", ["sdk-specialists", "sdk-initiator"])
def test_an_early_vote_that_gets_a_veto_refused_fails_the_run(api, template, tmp_path):
    run = api.run(ODD, template, {"voted": str(tmp_path / "voted")})
    assert run["status"] == "failed"
    assert "a veto would be lost" in run["error"]["message"]


def test_a_bare_python_has_the_sdk_with_no_environment_activated(tmp_path):
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    with stack(tmp_path, PATH=os.defpath) as api:
        assert api.outcome(ODD, "sdk-initiator")["action"] == "ship"


def test_workers_trust_the_runtimes_private_authority(tmp_path):
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    certificate, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    request = [program("openssl", "to make a certificate"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
    names = ["-subj", "/CN=runtime", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request, *names, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = {"MACP_TLS_CERT_PATH": certificate, "MACP_TLS_KEY_PATH": key, "MACP_ALLOW_INSECURE": None}
    defaults = {"MACP_RUNTIME_TLS": "", "MACP_RUNTIME_ALLOW_INSECURE": ""}
    with stack(tmp_path, "real", tls, MACP_RUNTIME_CA_FILE=certificate, **defaults) as api:
        assert api.outcome(ODD, "sdk-initiator")["action"] == "ship"


def test_the_operator_chooses_the_interpreter_where_a_manifest_does_not(tmp_path):
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    wrapper = tmp_path / "python.sh"
    wrapper.write_text('#!/bin/sh\necho wrapped\nexec python3 "$@"\n')
    wrapper.chmod(0o700)
    with stack(tmp_path, EXAMPLE_AGENT_PYTHON_PATH="./python.sh") as api:
        run = api.run(ODD, "sdk-specialists")
        assert run["status"] == "completed", run["error"]
        assert ["wrapped" in api.log(run, participant) for participant in ("yes", "no")] == [False, True]


def test_a_node_worker_runs_from_its_build_with_the_projects_modules(tmp_path):
    node = program("node", "a worker in JavaScript")
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    entrypoint = {"type": "node_file", "value": "src/no.ts"}
    files = {
        "agents/manifests/no.json": json.dumps(
            {"id": "no", "name": "No", "framework": "custom", "entrypoint": entrypoint}
        ),
        "node_modules/greeting/index.js": "module.exports = 'I am '",
        "dist/no.js": "console.error(require('greeting') + process.env.MACP_PARTICIPANT_ID); process.exitCode = 9",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    with stack(tmp_path, EXAMPLE_AGENT_NODE_PATH=node) as api:
        assert "I am no" in api.run(ODD, "sdk-specialists")["error"]["message"]
