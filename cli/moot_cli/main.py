"""The `moot` command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import os
import sys
from typing import BinaryIO

import click

from moot_cli import checking
from moot_cli.options import (
    data_option,
    environment,
    json_option,
    packs_option,
    port_option,
    run_argument,
    scenario_options,
    target,
    target_options,
)

STATUSES = ("queued", "starting", "running", "suspended", "completed", "failed", "cancelled")
KINDS = ("custom", "langgraph", "langchain", "crewai", "assessor", "command")


@click.group(
    commands=checking.COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="macp-moot", message="moot %(version)s")
def main() -> None:
    """Run decisions that several AI agents make together, under a governance policy.

    \b
    moot list
    moot run starter/expense-approval
    moot new my-pack/my-scenario
    """


@main.command()
@port_option
@packs_option
@data_option
def up(port: int | None, packs: str | None, data_dir: str | None) -> None:
    """Serve all of Moot on one port, with warm agents."""
    from moot_cli import process, serving

    process.execute(serving.serve, None, environment(packs, data_dir, port))


@main.command()
@click.argument("part", type=click.Choice(["catalog", "compiler", "hosting", "runtime"]))
@port_option
@packs_option
@data_option
def serve(part: str, port: int | None, packs: str | None, data_dir: str | None) -> None:
    """Serve one part alone, set up by environment variables."""
    from moot_cli import process, serving

    if part != "runtime":
        process.execute(serving.serve, part, environment(packs, data_dir, port))
    elif port is None:
        process.execute(serving.serve, part, os.environ)
    else:
        process.execute(serving.serve, part, {**os.environ, "MACP_BIND_ADDR": f"127.0.0.1:{port}"})


@main.command()
@json_option
@target_options
def doctor(as_json: bool, **where: str | None) -> None:
    """Check the installation, the settings and what they name, then try a run.

    With --url, it checks that server instead.
    """
    from moot_cli import process

    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # read on import; the findings say why a connection failed
    from moot_cli import doctor

    process.execute(doctor.doctor, target(**where), as_json)


@main.command("list")
@json_option
@target_options
def list_(as_json: bool, **where: str | None) -> None:
    """List the scenarios and their templates."""
    from moot_cli import commands

    commands.execute(target(**where), commands.list_scenarios, as_json)


@main.command()
@scenario_options
@json_option
@target_options
def run(
    scenario: str,
    template: str | None,
    pairs: tuple[str, ...],
    file: BinaryIO | None,
    as_json: bool,
    **where: str | None,
) -> None:
    """Run a scenario and show the deliberation and the decision.

    SCENARIO is pack/scenario@version, or pack/scenario for the newest version. Ctrl-C cancels the run.
    """
    from moot_cli import commands, inputs, process

    with process.reported():
        given = inputs.Given(inputs.read(file) if file else {}, inputs.split(pairs))
    commands.execute(target(**where), commands.run, scenario, template, given, as_json)


@main.command()
@click.option("--status", type=click.Choice(STATUSES), help="Only runs with this status.")
@click.option("--scenario", metavar="REF", help="Only runs of this scenario.")
@click.option("-n", "--limit", type=click.IntRange(1, sys.maxsize), metavar="N", default=20, help="Default: 20.")
@json_option
@target_options
def runs(status: str | None, scenario: str | None, limit: int, as_json: bool, **where: str | None) -> None:
    """List runs, newest first."""
    from moot_cli import commands

    commands.execute(target(**where), commands.list_runs, status, scenario, limit, as_json)


@main.command()
@run_argument
@json_option
@target_options
def watch(run_id: str, as_json: bool, **where: str | None) -> None:
    """Follow a live run, or replay one that has ended.

    RUN is a run's id, or its first six or more characters. Ctrl-C stops watching; the run goes on.
    """
    from moot_cli import commands

    commands.execute(target(**where), commands.watch, run_id, as_json)


@main.command()
@run_argument
@click.option("--reason", metavar="TEXT", help="Kept in the run's record.")
@click.option("--wait", is_flag=True, help="Return only when the run has ended.")
@json_option
@target_options
def cancel(run_id: str, reason: str | None, wait: bool, as_json: bool, **where: str | None) -> None:
    """Cancel a run and stop its agents."""
    from moot_cli import commands

    commands.execute(target(**where), commands.cancel, run_id, reason, wait, as_json)


@main.command()
@run_argument
@json_option
@target_options
def suspend(run_id: str, as_json: bool, **where: str | None) -> None:
    """Pause a run's session, for the scenario's maxSuspendMs at most."""
    from moot_cli import commands

    commands.execute(target(**where), commands.suspend_or_resume, "suspend", run_id, as_json)


@main.command()
@run_argument
@json_option
@target_options
def resume(run_id: str, as_json: bool, **where: str | None) -> None:
    """Let a suspended run go on."""
    from moot_cli import commands

    commands.execute(target(**where), commands.suspend_or_resume, "resume", run_id, as_json)


@main.command()
@run_argument
@click.argument("participant", required=False)
@target_options
def logs(run_id: str, participant: str | None, **where: str | None) -> None:
    """Print what a run's agents wrote, or what one of them wrote."""
    from moot_cli import commands

    commands.execute(target(**where), commands.logs, run_id, participant)


@main.command()
@click.argument("name", metavar="PACK[/SCENARIO[@VERSION]]")
@click.argument("scenario", required=False, metavar="")
@click.option("--from", "origin", metavar="REF", help="Fork this scenario, of your own or built in.")
@click.option("--version", metavar="VERSION", help="The same as @VERSION. Default: 1.0.0.")
@click.option("--agent", metavar="NAME", help="Make an agent, and put it to use in the scenario.")
@click.option("--kind", type=click.Choice(KINDS), help="How the agent is written. Default: custom, a Python function.")
@click.option("--policy", metavar="NAME", help="Make a policy, and put it to use in the scenario.")
@click.option("--packs", "--packs-root", metavar="DIR", help="The packs folder. Default: PACKS_DIR, else ./packs.")
def new(name: str, scenario: str | None, **options: str | None) -> None:
    """Make a pack, scenario, agent or policy that runs at once.

    \b
    moot new shop/refund                                 a scenario, with its pack, agent and policy
    moot new shop/refund --agent legal --kind langgraph  an agent, and a template that tries it
    moot new shop/refund --policy strict                 a policy, and a template that tries it
    moot new shop/refund@2.0.0 --from shop/refund        a fork

    No file that exists is changed.
    """
    from moot_cli import process
    from moot_cli.scaffold import command

    with process.reported():
        command.new((name,) if scenario is None else (name, scenario), **options)
