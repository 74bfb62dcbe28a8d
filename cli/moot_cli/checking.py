"""The commands that check packs, and that write out what other tools need from them."""

from pathlib import Path
from typing import BinaryIO

import click

_packs = click.option(
    "--packs",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    metavar="DIR",
    help="The packs folder. Default: PACKS_DIR, else ./packs, else the built-in packs.",
)
_folder = click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))


@click.command()
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--json", "as_json", is_flag=True, help="Print the problems as JSON.")
@_packs
def validate(strict: bool, as_json: bool, packs: str | None) -> None:
    """Report every mistake in the packs, without running anything."""
    from moot_cli import checking_packs, process

    with process.reported():
        raise SystemExit(checking_packs.validate(packs, strict, as_json))


@click.command("compile")
@click.argument("scenario")
@click.option("-t", "--template", metavar="NAME", help="A named variant of the scenario.")
@click.option("-i", "--input", "pairs", metavar="KEY=VALUE", multiple=True, help="One input. May be repeated.")
@click.option("--inputs", "file", type=click.File("rb"), metavar="FILE", help="A JSON object of inputs; - is stdin.")
@click.option("--session-id", metavar="ID", help="Used in place of a random id, so that the output repeats.")
@click.option("--json", is_flag=True, expose_value=False, hidden=True)  # the output is JSON either way
@click.option("--url", envvar="MOOT_URL", metavar="URL", help="A Moot server to use. Default: MOOT_URL.")
@_packs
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
    from moot_cli.main import target

    with process.reported():
        given = inputs.Given(inputs.read(file) if file else {}, inputs.split(pairs))
    commands.execute(target(url, packs, None), checking_launch.show, scenario, template, given, session_id)


@click.command()
@_folder
@_packs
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
