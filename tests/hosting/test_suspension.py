"""Suspending and resuming a run from outside, and what agents announce beside the session."""

from tests.cli.shell import Shell
from tests.support.waiting import until


def held(api, tmp_path, template):
    run = api.submit(template=template, inputs={"ann": {"gate": str(tmp_path / "go"), "say": "BLOCK"}})
    api.hear(run, "Evaluation", "bob", "agent://cy")
    return run


def test_a_veto_that_is_ready_during_a_suspension_counts_after_it(either, tmp_path):
    run, shell = held(either, tmp_path, "patient"), Shell(tmp_path, MOOT_URL=either.server.url)
    assert "is suspended" in shell("suspend", run["runId"]).stdout
    (tmp_path / "go").touch()
    assert shell.json("resume", run["runId"])["status"] != "suspended"
    assert either.wait(run)["outcome"]["action"] == "decline"
    told = [event.get("messageType") or event["type"] for event in either.events(run)]
    assert told.index("run.suspended") < told.index("run.resumed") < told.index("run.complete")
    assert told.index("run.suspended") < told.index("Objection")


def test_a_run_that_stays_suspended_too_long_fails(either, tmp_path):
    run = held(either, tmp_path, "impatient")
    either.http.post(f"/runs/{run['runId']}/suspend").raise_for_status()
    assert "maxSuspendMs" in either.wait(run)["error"]["message"]


def test_a_suspended_run_can_be_cancelled(either, tmp_path):
    run = held(either, tmp_path, "patient")
    either.http.post(f"/runs/{run['runId']}/suspend")
    until(lambda: either.get(run)["status"] == "suspended")
    either.cancel(run)
    assert either.wait(run)["status"] == "cancelled"


def test_suspending_needs_a_bound(api, tmp_path):
    run = held(api, tmp_path, None)
    refusal = api.http.post(f"/runs/{run['runId']}/suspend")
    assert (refusal.status_code, "maxSuspendMs" in refusal.json()["message"]) == (409, True)
    api.cancel(run)


def test_a_signal_shows_in_its_own_run_only(either):
    runs = [either.submit(inputs={"bob": {"signal": {"number": number}}}) for number in range(4)]
    for number, run in enumerate(runs):
        [signal] = [event for event in either.events(run) if event["type"] == "signal"]
        assert (signal["participantId"], signal["data"]["data"]) == ("bob", {"number": number})
