import httpx
import pytest

from moot_hosting.tokens.own_key import OwnKey
from tests.hosting.conftest import PACKS
from tests.hosting.control_plane import ControlPlane
from tests.support.stack import reported, stack
from tests.support.waiting import free_port

HANG = {"ann": {"gate": "/no/such/file"}}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    with ControlPlane() as plane:
        settings = {
            "MACP_CONTROL_PLANE_URL": plane.url,
            "MACP_CONTROL_PLANE_API_KEY": plane.KEY,
            "MACP_CONTROL_PLANE_TIMEOUT_MS": "3000",
        }
        with stack(folder, PACKS_DIR=PACKS, AUTH_API_KEYS="front-door-key", **settings) as api:
            plane.fault = 500
            api.run(inputs={"ann": {"report": str(folder / "ann")}})
            address = reported(folder / "ann")["bootstrap"]["runtime_url"]
            plane.observe(address, OwnKey(api.data / "signing-key.pem", "moot", "macp-runtime"))
            yield api, plane


@pytest.fixture
def api(both):
    return both[0]


@pytest.fixture
def plane(both):
    both[1].fault = None
    return both[1]


def test_a_run_is_registered_first_and_held_until_the_control_plane_has_seen_it(api, plane):
    response = api.post("/examples/run", mode="live", bootstrapAgents=True)
    answer = response.json()
    registered = plane.runs[answer["controlPlaneRun"]["runId"]]
    assert answer["controlPlaneRun"]["sessionId"] == answer["sessionId"] != registered["runId"]
    run = api.wait(answer)
    assert (run["status"], run["degraded"], registered["status"]) == ("completed", [], "running")
    first = registered["metadata"]["hostedParticipants"][0]
    assert (first["participantId"], first["participantMetadata"]["agentRef"]) == ("ann", "juror")
    assert registered["metadata"]["cancelCallback"]["bearer"] not in response.text + str(api.events(run))


def test_nothing_is_registered_when_no_agent_is_to_start(api, plane):
    before = len(plane.runs)
    assert "controlPlaneRun" not in api.post("/examples/run", bootstrapAgents=False).json()
    assert len(plane.runs) == before


def test_the_callback_cancels_its_own_run_and_its_token_does_nothing_else(api, plane):
    mine, other = (api.post("/examples/run", inputs=HANG).json() for _ in range(2))
    token = plane.runs[mine["controlPlaneRun"]["runId"]]["metadata"]["cancelCallback"]["bearer"]
    with httpx.Client(
        base_url=api.server.url, headers={"authorization": f"Bearer {token}", "x-api-key": token}
    ) as http:
        assert http.post(f"/callbacks/{other['runId']}/cancel").status_code == 401
        assert http.post(f"/runs/{mine['runId']}/cancel").status_code == 401
        assert http.get(f"/runs/{mine['runId']}").status_code == 401
        assert http.get("/channel/bundle").status_code == 401

    assert plane.cancel(mine["controlPlaneRun"]["runId"], "from the console").is_success
    assert api.wait(mine)["error"] == {"errorCode": "RUN_CANCELLED", "message": "from the console"}
    assert api.get(other)["status"] == "running"
    assert plane.cancel(other["controlPlaneRun"]["runId"]).is_success


def test_the_callback_does_not_let_a_decided_run_be_marked_cancelled(api, plane):
    assert plane.cancel(api.run()["controlPlaneRun"]["runId"]).status_code == 409


@pytest.mark.parametrize(("fault", "registered"), [(500, False), ("html", False), ("hangs", False), ("blind", True)])
def test_a_faulty_control_plane_never_fails_a_run(api, plane, fault, registered):
    plane.fault = fault
    response = api.post("/examples/run")
    assert (response.status_code, "controlPlaneRun" in response.json()) == (201, registered)
    run = api.wait(response.json())
    assert (run["status"], run["degraded"]) == ("completed", ["control-plane"])


def test_a_throttling_control_plane_is_still_given_time_to_see_the_session(api, plane):
    plane.fault = "throttles"
    assert plane.runs[api.run()["controlPlaneRun"]["runId"]]["status"] == "running"


def test_a_control_plane_that_is_down_never_fails_a_run(tmp_path):
    with stack(tmp_path, PACKS_DIR=PACKS, MACP_CONTROL_PLANE_URL=f"http://127.0.0.1:{free_port()}") as api:
        run = api.run()
    assert (run["status"], run["degraded"]) == ("completed", ["control-plane"])
