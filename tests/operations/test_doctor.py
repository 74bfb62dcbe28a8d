import shutil
import subprocess

import pytest
import redis

from tests.cli.shell import PACKS, Shell
from tests.hosting.control_plane import ControlPlane, Handler
from tests.model.panel import KEY, fails, mock_endpoint
from tests.operations.watching import watched
from tests.support.parts import program, real_runtime
from tests.support.stack import stack, using
from tests.support.waiting import free_port


@pytest.fixture
def doctor(tmp_path):
    def examine(*arguments, code=0, **env):
        findings = Shell(tmp_path, PACKS_DIR=str(PACKS)).json("doctor", *arguments, code=code, **env)
        assert all(each["advice"] for each in findings if each["status"] in ("warning", "wrong", "failed"))
        examine.said = str(findings)
        return {each["check"]: each["status"] for each in reversed(findings)}

    return examine


def test_a_fresh_installation_is_sound_and_contacts_only_itself(tmp_path):
    shell = Shell(tmp_path)
    with watched(shell) as contacts:
        said = shell("doctor").stdout
    assert "starter/expense-approval@1.0.0 completed" in said
    assert {line.split()[0] for line in said.splitlines()} == {"ok", "skipped"}
    assert {host for host, _ in contacts} == {"127.0.0.1"}
    assert list((tmp_path / "data").iterdir()) == []


def test_a_senseless_value_and_a_misspelt_name(doctor):
    assert doctor(code=2, MOOT_RUN_SLOTS="many", MOOT_QUEUE_LIMT="5")["settings"] == "warning"
    assert "MOOT_RUN_SLOTS is not valid" in doctor.said
    assert "Did you mean MOOT_QUEUE_LIMIT?" in doctor.said


def test_a_broken_pack_and_a_data_folder_that_cannot_be_made(doctor, tmp_path):
    packs = shutil.copytree(PACKS, tmp_path / "mine")
    (packs / "desk/pack.yaml").write_text("metadata: [")
    found = doctor("--packs", packs, code=2, MOOT_DATA_DIR=str(packs / "desk/pack.yaml/data"))
    assert (found["packs"], found["data folder"], found["run"]) == ("wrong", "wrong", "skipped")
    assert "desk/pack.yaml" in doctor.said


def test_redis_must_keep_what_it_is_given(doctor, redis_server):
    url = f"redis://:open-sesame@{redis_server.address}"
    with redis.Redis.from_url(redis_server.url) as client:
        client.config_set("maxmemory-policy", "allkeys-lru", "requirepass", "open-sesame")
        found = doctor(code=2, REDIS_URL=url)
        assert (found["redis"], found["redis persistence"], found["redis eviction"]) == ("ok", "wrong", "wrong")
        assert "open-sesame" not in doctor.said
        assert doctor(code=2, REDIS_URL=redis_server.url)["redis"] == "wrong"
        client.config_set("maxmemory-policy", "noeviction", "appendonly", "yes")
        assert doctor(REDIS_URL=url)["run"] == "ok"
        assert client.dbsize() == 0


def test_services_that_are_down(doctor):
    down = f"127.0.0.1:{free_port()}"
    urls = dict.fromkeys(("CATALOG_URL", "COMPILER_URL", "MACP_CONTROL_PLANE_URL", "MOOT_MODEL_URL"), f"http://{down}")
    found = doctor(code=3, REDIS_URL=f"redis://{down}", MACP_RUNTIME_ADDRESS=down, MOOT_MODEL="m", **urls)
    failed = {check for check, status in found.items() if status == "failed"}
    assert failed == {"redis", "catalog", "compiler", "control plane", "model", "runtime"}
    assert found["run"] == "skipped"


class KnowsNoRun(Handler):
    def do_GET(self):
        self.answer(404 if self.headers["authorization"] == f"Bearer {self.server.KEY}" else 401, {})


def test_the_model_and_the_control_plane_judge_our_keys(doctor):
    with mock_endpoint() as model, ControlPlane() as plane:
        plane.RequestHandlerClass = KnowsNoRun
        env = {"MOOT_MODEL_URL": model.url, "MOOT_MODEL": "m", "MOOT_MODEL_API_KEY": KEY}
        env["MACP_CONTROL_PLANE_URL"] = plane.url
        found = doctor(MACP_CONTROL_PLANE_API_KEY=plane.KEY, **env)
        assert (found["model"], found["control plane"], len(model.asked)) == ("ok", "ok", 1)
        model.answers(fails(401))
        found = doctor(code=2, **env)
        assert (found["model"], found["control plane"]) == ("failed", "wrong")


def test_a_runtime_with_no_authentication_that_compacts_its_logs(doctor, tmp_path):
    with real_runtime(tmp_path) as runtime:
        found = doctor(code=3, **using(runtime))  # it takes the whole token for the sender's name
        assert (found["runtime"], found["runtime auth"]) == ("ok", "warning")
        assert doctor(code=3, MACP_RUNTIME_ADDRESS=runtime.address)["runtime"] == "failed"
        assert "MACP_RUNTIME_TLS" in doctor.said


@pytest.mark.parametrize(("compact", "history"), [("0", "ok"), (None, "warning")])
def test_a_runtime_that_trusts_us(doctor, tmp_path, compact, history):
    with stack(tmp_path, "real", {"MACP_COMPACT_TERMINAL_LOGS": compact}) as api:
        found = doctor(**using(api.runtime))
        assert [found[check] for check in ("runtime auth", "runtime token", "run")] == ["ok"] * 3
        assert found["runtime history"] == history
        if compact:
            assert doctor(code=3, MACP_AUTH_ISSUER="other", **using(api.runtime))["runtime token"] == "failed"


def test_a_private_certificate_must_be_named(doctor, tmp_path):
    certificate, key = str(tmp_path / "tls.crt"), str(tmp_path / "tls.key")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=runtime -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl", "to make a certificate"), *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    with stack(tmp_path, "real", {"MACP_TLS_CERT_PATH": certificate, "MACP_TLS_KEY_PATH": key}) as api:
        address = api.runtime.address
        assert doctor(code=3, MACP_RUNTIME_ADDRESS=address)["runtime"] == "failed"
        found = doctor(MACP_RUNTIME_ADDRESS=address, MACP_RUNTIME_CA_FILE=certificate)
        assert (found["runtime TLS"], found["run"]) == ("ok", "ok")
        assert "its certificate is trusted" in doctor.said


def test_a_server(doctor, tmp_path):
    with stack(tmp_path, AUTH_API_KEYS="front-door-key") as api:
        url = api.server.url
        assert doctor("--url", url, MOOT_API_KEY="front-door-key") == {"server": "ok", "packs": "ok", "run": "ok"}
        assert doctor("--url", url, code=2) == {"server": "wrong"}
        assert doctor("--url", api.server.address, code=2) == {"server": "wrong"}


def test_a_neighbour_must_be_the_service_that_it_is_named_as(doctor, tmp_path):
    with Shell(tmp_path, PACKS_DIR=str(PACKS)).server("serve", "catalog") as catalog:
        found = doctor(code=2, CATALOG_URL=catalog.url, COMPILER_URL=catalog.url)
    assert (found["catalog"], found["compiler"]) == ("ok", "wrong")
