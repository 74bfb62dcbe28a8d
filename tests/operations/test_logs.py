import json
import subprocess
import sys
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moot_shared.redaction import Redactor
from tests.cli.shell import PACKS, Shell
from tests.operations.apart import KEY, apart
from tests.support.waiting import free_port, until

REF = "desk/review@1.0.0"
JWT = "eyJhbGciOiJFUzI1NiJ9.eyJzdWIiOiJhbm4iLCJleHAiOjF9.c2lnbmF0dXJl"

LEAKY = """
import logging, sys, threading, warnings
from moot_shared.logs import configure_logging
configure_logging("info", json=sys.argv[1] == "json")
text = sys.argv[2]
def fail():
    raise OSError("inner " + text)
class Doomed:
    __del__ = lambda self: fail()
logging.getLogger("library").warning("message %s", text)
warnings.warn(text)
Doomed()
thread = threading.Thread(target=fail)
thread.start()
thread.join()
try:
    fail()
except OSError as error:
    raise ValueError("outer " + text) from error
"""


def entries(server):
    return [json.loads(line) for line in server.log.read_text().splitlines()]


@pytest.mark.parametrize("form", ["json", "text"])
def test_no_secret_is_in_a_message_a_warning_or_a_traceback(tmp_path, form):
    (tmp_path / "key").write_text("mounted-secret\n")
    env = {
        "AUTH_API_KEYS": "first-api-key, second-api-key",
        "MOOT_MODEL_API_KEY": "sk-model",
        "MACP_CONTROL_PLANE_API_KEY_FILE": str(tmp_path / "key"),
        "REDIS_URL": "redis://:red%2Fis-pass@cache:6379/0",
        "OTEL_EXPORTER_OTLP_HEADERS": "x-team=collector-secret",
    }
    secrets = ["first-api-key", "second-api-key", "sk-model", "mounted-secret", "red/is-pass", "collector-secret", JWT]
    text = " ".join([*secrets, "https://ann:p@ss/word@example.test/path", "Bearer opaque-token", "harmless"])
    said = subprocess.run([sys.executable, "-c", LEAKY, form, text], env=env, capture_output=True, text=True).stderr
    assert [each for each in (*secrets, "ss/word", "opaque-token") if each in said] == []
    assert said.count("@example.test/path Bearer [redacted] harmless") == 6
    if form == "json":
        assert len([json.loads(line) for line in said.splitlines()]) == 5


@given(st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=1, max_size=40), st.booleans())
def test_any_password_leaves_a_url(password, escaped):
    url = f"rediss://moot:{quote(password, safe='') if escaped else password}@cache:6379/0"
    assert Redactor({})(f"cannot reach {url} today") == "cannot reach rediss://moot:[redacted]@cache:6379/0 today"


def test_ordinary_text_is_left_alone():
    text = "hosting at http://127.0.0.1:3000 ran desk/review@1.0.0 for agent://cy with its keys"
    assert Redactor({"AUTH_API_KEYS": "key", "CATALOG_URL": "http://catalog:3000"})(text) == text


def test_every_line_is_json_and_a_runs_lines_carry_its_ids(tmp_path):
    redis = f"redis://:hunter2-hunter2@127.0.0.1:{free_port()}"
    with apart(tmp_path, PACKS_DIR=str(PACKS), MOOT_LOG_FORMAT="json", LOG_LEVEL="debug") as api:
        run = api.run(REF, inputs={"behaviour": "crash"}, headers={"x-correlation-id": "order-17"})
        api.http.get(f"/runs/{KEY}")
        with Shell(tmp_path, MOOT_LOG_FORMAT="json").server("up", REDIS_URL=redis, MOOT_WARM="false") as up:
            until(lambda: "is up at" in up.log.read_text())
    servers = {**api.servers, "up": up}
    for server in servers.values():
        assert any("is up at" in entry["message"] for entry in entries(server))
        assert KEY not in server.log.read_text()
        assert "hunter2" not in server.log.read_text()
    assert any(entry.get("correlationId") == "order-17" for entry in entries(servers["compiler"]))
    of_run = [entry for entry in entries(api.server) if entry.get("runId") == run["runId"]]
    assert any("POST /runs 202" in entry["message"] for entry in of_run)
    (end,) = [entry for entry in of_run if entry["message"] == f"run {run['runId']} failed: AGENT_FAILED"]
    assert end["correlationId"] == "order-17"


@pytest.mark.parametrize(("variable", "value"), [("HOST", "0.0.0.0"), ("LOG_LEVEL", "loud")])
def test_a_refusal_to_start_is_json_too(tmp_path, variable, value):
    entry = json.loads(Shell(tmp_path)("serve", "catalog", code=2, MOOT_LOG_FORMAT="json", **{variable: value}).stderr)
    assert entry["level"] == "error"
    assert variable in entry["message"]


def test_an_unknown_format_is_refused(tmp_path):
    assert "MOOT_LOG_FORMAT is not valid" in Shell(tmp_path)("up", code=2, MOOT_LOG_FORMAT="xml").stderr
