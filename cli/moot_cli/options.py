"""The options that several commands take, and what they mean."""

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from moot_cli.target import Target

F = TypeVar("F", bound=Callable[..., Any])

packs_option = click.option(
    "--packs",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    metavar="DIR",
    help="The packs folder. Default: PACKS_DIR, else ./packs, else the built-in packs.",
)
data_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, resolve_path=True),
    metavar="DIR",
    help="Where runs are kept. Default: MOOT_DATA_DIR, else your user data folder.",
)
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: PORT, else 3000. 0 takes a free port."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
url_option = click.option("--url", envvar="MOOT_URL", metavar="URL", help="A Moot server to use. Default: MOOT_URL.")
_template = click.option("-t", "--template", metavar="NAME", help="A named variant of the scenario.")
_pairs = click.option("-i", "--input", "pairs", metavar="KEY=VALUE", multiple=True, help="One input. May be repeated.")
_file = click.option(
    "--inputs", "file", type=click.File("rb"), metavar="FILE", help="A JSON object of inputs; - is stdin."
)
run_argument = click.argument("run_id", metavar="RUN")


def target_options(command: F) -> F:
    return packs_option(data_option(url_option(command)))


def scenario_options(command: F) -> F:
    return click.argument("scenario")(_template(_pairs(_file(command))))


def environment(packs: str | None, data_dir: str | None, port: int | None = None) -> Mapping[str, str]:
    """Options are settings by another name, and win over the environment."""
    options = {"PACKS_DIR": packs, "MOOT_DATA_DIR": data_dir, "PORT": port}
    return {**os.environ, **{name: str(value) for name, value in options.items() if value is not None}}


def target(url: str | None, packs: str | None, data_dir: str | None) -> Target:
    if url and (packs or data_dir):
        option = "--packs" if packs else "--data-dir"
        raise click.UsageError(f"{option} cannot apply to the server that --url or MOOT_URL names: drop one of them.")
    return Target(url, environment(packs, data_dir))
