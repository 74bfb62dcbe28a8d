"""The commands that check packs, and that write out what other tools need from them."""

from pathlib import Path
from typing import BinaryIO

import click

from moot_cli.options import packs_option, scenario_options, target, url_option

_folder = click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))


@click.command()
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--json", "as_json", is_flag=True, help="Print the problems as JSON.")
@packs_option
def validate(strict: bool, as_json: bool, packs: str | None) -> None:
    """Report every mistake in the packs, without running anything."""
    from moot_cli import checking_packs, process

    with process.reported():
        raise SystemExit(checking_packs.validate(packs, strict, as_json))


@click.command("compile")
@scenario_options
@click.option("--session-id", metavar="ID", help="Used in place of a random id, so that the output repeats.")
@click.option("--json", is_flag=True, expose_value=False, hidden=True)  # the output is JSON either way
@url_option
@packs_option
def compile_(
    scenario: str,
    template: str | None,
    pairs: tuple[str, ...],
    file: BinaryIO | None,
    session_id: str | None,
    url: str | None,
    packs: str | None,
) -> None:
    """Print the launch that POST /launch/compile returns.

    SCENARIO is pack/scenario@version, or pack/scenario for the newest version.
    """
    from moot_cli import checking_launch, commands, inputs, process

    with process.reported():
        given = inputs.Given(inputs.read(file) if file else {}, inputs.split(pairs))
    commands.execute(target(url, packs, None), checking_launch.show, scenario, template, given, session_id)


@click.command()
@_folder
@packs_option
def policies(folder: Path, packs: str | None) -> None:
    """Write the scenarios' policies for a runtime's MACP_POLICIES_DIR."""
    from moot_cli import checking_packs, process

    with process.reported():
        checking_packs.write_policies(packs, folder)


@click.command()
@_folder
def schemas(folder: Path) -> None:
    """Write JSON Schemas of the pack files, for an editor."""
    from moot_cli import checking_packs, process

    with process.reported():
        checking_packs.write_schemas(folder)


COMMANDS: list[click.Command] = [validate, compile_, policies, schemas]
