"""The routes that start, list, stream and cancel runs."""

import pytest

from tests.hosting.conftest import PACKS
from tests.support.stack import JURY, reported, stack
from tests.support.waiting import until

HANG = {"ann": {"gate": "/no/such/file"}}


def test_events_are_numbered_from_one_and_end_with_the_final_record(api):
    run = api.submit(headers={"x-correlation-id": "trace-me"}, runLabel="first", tags=["mine"])
    events = api.events(run)
    assert [event["id"] for event in events] == list(range(1, len(events) + 1))
    statuses = [event["type"] for event in events if event["type"].startswith("run.")]
    assert statuses == ["run.queued", "run.starting", "run.running", "run.complete"]
    messages = [event["messageType"] for event in events if event["type"] == "message"]
    assert messages == ["SessionStart", "Proposal", *["Evaluation"] * 3, *["Vote"] * 3, "Commitment"]
    final = api.get(run)
    assert events[-1]["run"] == final
    assert (final["correlationId"], final["label"], final["tags"][-1]) == ("trace-me", "first", "mine")
    assert [agent["exitCode"] for agent in final["agents"]] == [0, 0, 0, 0]


def test_a_reader_that_rejoins_gets_the_rest_once(api):
    run = api.run()
    events = api.events(run)
    assert api.events(run, after=5) == events[5:]
    assert api.events(run, after=len(events)) == []
    assert api.events(run, after=-1) == events
    assert api.http.get(run["streamUrl"], headers={"last-event-id": "soon"}).status_code == 400


def test_listing_pages_and_filters(api):
    ids = [api.run(template="ungoverned")["runId"] for _ in range(3)]
    first = api.http.get("/runs", params={"limit": 2, "scenario": "jury/case", "status": "completed"}).json()
    second = api.http.get("/runs", params={"limit": 1, "cursor": first["nextCursor"]}).json()
    assert [run["runId"] for run in first["runs"] + second["runs"]] == ids[::-1]
    for nothing in ("jur", "jury/ca", "%"):
        assert api.http.get("/runs", params={"scenario": nothing}).json() == {"runs": [], "nextCursor": None}
    assert api.http.get(f"/runs/{ids[0][:8]}").json()["runId"] == ids[0]
    assert api.http.get("/runs/nothing-like-it").json()["errorCode"] == "RUN_NOT_FOUND"


def test_a_repeated_idempotency_key_gives_the_first_run_unless_the_request_differs(api):
    key = {"idempotency-key": "once"}
    first = api.submit(inputs={"x": 1, "y": 2}, headers=key)
    assert api.submit(inputs={"y": 2, "x": 1}, headers=key)["runId"] == first["runId"]
    conflict = api.post("/runs", inputs={"x": 2}, headers=key)
    assert (conflict.status_code, conflict.json()["metadata"]) == (409, {"runId": first["runId"]})


def test_a_packs_idempotency_key_works_on_the_playgrounds_route(api):
    first, again, other = (api.post("/examples/run", template="keyed", inputs={"number": n}).json() for n in (1, 1, 2))
    assert first["sessionId"] == again["sessionId"] == again["compiled"]["sessionId"] != other["sessionId"]
    assert api.post("/examples/run", template="keyed", inputs={"number": 1, "more": True}).status_code == 409


def test_the_playgrounds_route_answers_with_attached_agents_and_no_token(api, tmp_path):
    response = api.post("/examples/run", inputs={"ann": {"report": str(tmp_path / "ann")}}, submitToControlPlane=False)
    assert response.status_code == 201
    ann, told = response.json()["hostedAgents"][0], reported(tmp_path / "ann")
    assert (ann["status"], ann["transportIdentity"]) == ("bootstrapped", "agent://juror")
    assert ann["participantMetadata"]["pid"] == told["pid"]
    assert told["bootstrap"]["auth_token"] not in response.text
    assert told["bootstrap"]["moot"]["channel_token"] not in response.text
    assert api.wait(response.json())["status"] == "completed"


def test_without_bootstrapping_nothing_is_started(api):
    newest = api.http.get("/runs", params={"limit": 1}).json()["runs"]
    response = api.post("/examples/run", bootstrapAgents=False)
    assert (response.status_code, response.json()["hostedAgents"]) == (201, [])
    now = api.http.get("/runs", params={"limit": 1}).json()["runs"]
    assert [run["runId"] for run in now] == [run["runId"] for run in newest]


@pytest.mark.parametrize(
    ("path", "extra", "named"),
    [
        ("/examples/run", {"bootstrap_agents": False}, "bootstrapAgents"),
        ("/examples/run", {"requester": {"actorType": "king"}}, "actorType"),
        ("/runs", {"submitToControlPlane": False}, "submitToControlPlane"),
        ("/runs", {"bootstrapAgents": False}, "/launch/compile"),
    ],
)
def test_a_mistaken_request_is_refused_by_name(api, path, extra, named):
    response = api.post(path, **extra)
    assert response.status_code == 400
    assert named in response.json()["message"]


def test_an_unknown_agent_is_a_404(tmp_path):
    scenario = tmp_path / "packs/jury/scenarios/case/1.0.0"
    scenario.mkdir(parents=True)
    for name in ("pack.yaml", "scenarios/case/1.0.0/scenario.yaml"):
        with open(f"{PACKS}/jury/{name}") as original:
            (tmp_path / "packs/jury" / name).write_text(original.read().replace("policy.jury.veto", "policy.default"))
    with stack(tmp_path, PACKS_DIR=str(tmp_path / "packs")) as api:
        response = api.post("/examples/run")
        assert (response.status_code, response.json()["errorCode"]) == (404, "AGENT_NOT_FOUND")
        assert api.http.get("/runs").json()["runs"] == []


def test_an_ended_run_cannot_be_cancelled(api):
    assert api.cancel(api.run()).json()["errorCode"] == "RUN_ENDED"


def test_runs_wait_for_a_slot_in_a_bounded_queue(tmp_path):
    with stack(tmp_path, PACKS_DIR=PACKS, MOOT_RUN_SLOTS="1", MOOT_QUEUE_LIMIT="2") as api:
        blocker = api.submit(inputs=HANG)
        until(lambda: api.get(blocker)["status"] == "running")
        unwanted, wanted = api.submit(), api.submit()
        refused = api.post("/runs", JURY)
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")

        api.cancel(unwanted)
        assert api.wait(unwanted)["status"] == "cancelled"
        assert [event["type"] for event in api.events(unwanted)] == ["run.queued", "run.error"]
        assert api.get(wanted)["status"] == "queued"
        api.cancel(blocker)
        assert api.wait(wanted)["status"] == "completed"


def test_a_packs_key_does_not_pin_a_failure(api):
    failed = api.run(template="keyed", inputs={"number": 9, "ann": {"exit": 1}})
    assert failed["status"] == "failed"
    assert api.run(template="keyed", inputs={"number": 9})["status"] == "completed"
