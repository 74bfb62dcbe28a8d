import json
import os
import re
import shutil
import signal

import psutil
import pytest

from tests.cli.shell import PACKS
from tests.support.waiting import until

HANG = ("run", "desk/review", "--input", "behaviour=hang")


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def deliberating(log):
    """Waits for the proposal to be shown, which proves that the story is told live, and gives the run's short id."""
    until(lambda: "Pay the invoice" in log.read_text(), 60, "the proposal")
    return re.search(r"run (\w{8})", log.read_text())[1]


def test_a_run_tells_the_story_on_stderr_and_the_decision_on_stdout(alone):
    done = alone("run", "desk/review")
    assert done.stderr.startswith("Desk review\ndesk/review@1.0.0")
    assert re.search(r"chair +proposes +pay · Pay the invoice\n.*clerk +advises APPROVE +within the limit", done.stderr)
    assert not re.search("INFO|WARNING|ERROR|\x1b", done.stderr + done.stdout)
    assert re.match(r"Votes.*\n +clerk +✓ APPROVE +within the limit\n\nOutcome +✓ APPROVE\n", done.stdout)


def test_inputs_are_typed_by_the_schema_and_a_decline_is_a_success(moot):
    run = moot.json("run", "desk/review", "--inputs", "-", "-i", "amount=500", "-i", "code=007", stdin='{"says": "no"}')
    assert run["inputs"] == {"amount": 500, "code": "007", "says": "no", "behaviour": "judge"}
    assert (run["status"], run["outcome"]["action"]) == ("completed", "decline")


def test_an_agents_words_are_never_markup_or_escape_codes(moot):
    says = "[bold]x[/nope] :smile: \x1b]0;title\x07 \x9b2J\u2028\nOutcome forged"
    shown = r"[bold]x[/nope] :smile: \x1b]0;title\x07 \x9b2J\u2028"
    done = moot("run", "desk/review", "--input", f"says={says}", FORCE_COLOR="1", COLUMNS="200", TERM="xterm")
    assert f"{shown} Outcome forged" in done.stdout
    assert "\x1b[1m" in done.stdout
    log = moot("logs", re.search(r"run (\w{8})", done.stdout)[1], "clerk").stdout
    assert f"clerk read: {shown}" in log
    assert not re.search("[\x07\x9b]", done.stdout + done.stderr + log)


def test_a_terminal_without_unicode_still_gets_the_decision(moot):
    assert "APPROVE" in moot("run", "desk/review", PYTHONIOENCODING="ascii").stdout


def test_a_crash_names_the_agent_the_cause_and_the_next_step(moot):
    done = moot("run", "desk/review", "--input", "behaviour=crash", code=3)
    assert done.stdout == ""
    assert re.search(r"Failed: .*clerk", done.stderr)
    assert "the ledger is locked" in done.stderr
    assert "clerk | clerk read" in moot(*re.search(r"`moot (logs \w+)`", done.stderr)[1].split()).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["desk/reveiw"], "did you mean 'desk/review'?"),
        (["review"], "did you mean 'desk/review'?"),
        (["desk/review@9.0.0"], "there is 1.0.0"),
        (["desk/review", "--template", "nope"], "template not found"),
        (["desk/review", "--input", "amout=1"], "did you mean 'amount'?"),
        (["desk/review", "--input", "amount=-1"], "amount must be >= 0"),
        (["desk/review", "--input", "behaviour=sulk"], '"judge", "hang", "crash"'),
        (["desk/review", "--inputs", "missing.json"], "missing.json"),
        (["desk/review", "--url", "localhost:3000"], "must look like http://"),
        (["desk/review", "--url", "http://127.0.0.1:1", "--packs", "."], "--packs cannot apply"),
    ],
)
def test_a_mistake_exits_2_and_names_it(moot, arguments, message):
    assert message in moot("run", *arguments, code=2).stderr


@pytest.mark.parametrize("shell", ["alone", "moot"])
def test_ctrl_c_cancels_the_run_and_leaves_no_agent(shell, request):
    moot = request.getfixturevalue(shell)
    with moot.background(*HANG, "--json") as (job, log):
        run_id = deliberating(log)
        descendants = psutil.Process(job.pid).children(recursive=True)
        os.killpg(job.pid, signal.SIGINT)
        run = json.loads(job.communicate(timeout=60)[0])
    assert (job.returncode, run["status"]) == (130, "cancelled")
    assert "Traceback" not in log.read_text()
    assert not any(map(alive, descendants))
    assert not any(psutil.pid_exists(agent["pid"]) for agent in run["agents"])
    assert moot.json("watch", run_id, code=3)["status"] == "cancelled"


def test_ctrl_c_of_watch_leaves_the_run_going_until_it_is_cancelled(moot):
    with moot.background(*HANG) as (runner, log):
        run_id = deliberating(log)
        with moot.background("watch", run_id) as (watcher, seen):
            deliberating(seen)
            os.killpg(watcher.pid, signal.SIGINT)
            assert watcher.wait(30) == 130
        assert [run["runId"][:8] for run in moot.json("runs", "--status", "running")] == [run_id]
        assert moot("cancel", run_id, "--wait", "--reason", "wrong invoice").stdout == f"Cancelled run {run_id}.\n"
        assert runner.wait(30) == 3
    assert re.search("Cancelled: .*wrong invoice", log.read_text())


def test_a_run_on_a_private_stack_can_be_cancelled_from_another_terminal(alone):
    with alone.background(*HANG) as (runner, log):
        assert alone.json("cancel", deliberating(log), "--wait")["status"] == "cancelled"
        assert runner.wait(30) == 3


def test_stopping_the_stack_ends_its_runs_and_tells_those_who_watch(alone):
    with alone.server("up", MOOT_WARM="false") as up, alone.background(*HANG, "--json", MOOT_URL=up.url) as (job, log):
        deliberating(log)
        up.process.terminate()
        run = json.loads(job.communicate(timeout=60)[0])
        assert (up.process.wait(30), job.returncode) == (0, 3)
    assert run["status"] in ("failed", "cancelled")
    assert "Traceback" not in up.log.read_text()


def test_watch_replays_and_runs_lists_an_ended_run(moot):
    first = moot("run", "desk/review")
    run_id = re.search(r"run (\w{8})", first.stdout)[1]
    again = moot("watch", run_id)
    assert (again.stdout, again.stderr) == (first.stdout, first.stderr)
    _, row = moot("runs", "--scenario", "desk/review", "--limit", 1).stdout.splitlines()
    assert re.match(rf"{run_id} .* completed +approve .* desk/review@1.0.0", row)


def test_a_ref_without_a_version_is_the_newest_and_a_broken_one_is_never_passed_over(alone):
    packs = shutil.copytree(PACKS, alone.folder / "mine")
    versions = packs / "desk/scenarios/review"
    for version in ("1.10.0", "1.9.0"):
        shutil.copytree(versions / "1.0.0", versions / version)
    alone.env["PACKS_DIR"] = str(packs)
    with alone.server("up", MOOT_WARM="false") as up:
        assert alone.json("run", "desk/review", "--url", up.url)["scenarioRef"] == "desk/review@1.10.0"
        (versions / "1.10.0/scenario.yaml").write_text("spec: [")
        stale = alone("run", "desk/review", "--url", up.url)
    assert re.search("warning: running the last good copy.*\n.*1.10.0/scenario.yaml", stale.stderr)
    assert "last good copy" in stale.stdout
    assert "1.10.0/scenario.yaml" in alone("run", "desk/review", code=2).stderr


def test_a_reader_that_leaves_early_does_not_fail_the_run(moot):
    with moot.background("run", "desk/review") as (job, log):
        job.stdout.close()
        assert job.wait(60) == 0, log.read_text()
