"""Requests generated from each service's OpenAPI document, valid and not. None may crash it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.shell import PACKS
from tests.operations.apart import KEY, apart

SCHEMATHESIS = str(Path(sys.executable).with_name("schemathesis"))
REF = "desk/review@1.0.0"


@pytest.fixture(scope="module")
def moot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openapi")
    packs = shutil.copytree(PACKS, folder / "packs")
    # Asked about a run that hangs, hosting would rightly hold its answer.
    scenario = packs / "desk/scenarios/review/1.0.0/scenario.yaml"
    scenario.write_text(scenario.read_text().replace("hang, ", ""))
    with apart(folder, PACKS_DIR=str(packs)) as api:
        yield api


def configuration(run):
    """Most requests name things that exist, or they would all stop at a 404."""
    known = {
        "path.pack": "desk",
        "path.scenario": "review",
        "path.version": "1.0.0",
        "path.ref": "clerk",
        "path.run_id": run["runId"],
        "path.participant": "clerk",
        "body.scenarioRef": REF,
        "body.templateId": "",
        "query.template": "",
        "query.sessionId": run["runId"],
    }
    lines = []
    for number, (name, value) in enumerate(known.items()):
        lines.append(f"dictionaries.d{number}.values = [{json.dumps(value)}]")
        lines.append(f'parameters."{name}" = {{dictionary = "d{number}", probability = 0.8}}')
    return "\n".join(lines)


@pytest.mark.parametrize(("service", "reached"), [("catalog", 200), ("compiler", 201), ("hosting", 202)])
def test_no_request_crashes_a_service(moot, tmp_path, service, reached):
    server = moot.servers[service]
    (tmp_path / "schemathesis.toml").write_text(configuration(moot.run(REF)))
    before = len(server.log.read_text())
    options = "--checks not_a_server_error --mode all --phases coverage,fuzzing --max-examples 12 --seed 1"
    options += " --generation-database none --suppress-health-check all --max-redirects 0"
    command = [SCHEMATHESIS, "run", f"{server.url}/docs/openapi.json", "-H", f"x-api-key: {KEY}", *options.split()]
    done = subprocess.run(command, cwd=tmp_path, env={"NO_COLOR": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    log = server.log.read_text()[before:]
    assert "Traceback" not in log
    assert re.search(rf"(/launch-schema|/launch/compile|/runs) {reached} ", log), "no request got past validation"
