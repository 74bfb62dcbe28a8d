"""Carries out a plan, checks the result as the catalog sees it, and says what was made."""

import os
import shlex

from rich.text import Text

from moot_cli.scaffold.folder import PacksFolder, created, destination, shown
from moot_cli.scaffold.names import read_address, refusal, slug
from moot_cli.scaffold.plans import Plan, Wish, plan
from moot_cli.terminal import Output, harmless


def new(
    parts: tuple[str, ...],
    *,
    version: str | None,
    origin: str | None,
    agent: str | None,
    kind: str | None,
    policy: str | None,
    packs: str | None,
) -> None:
    wish = Wish(
        address=read_address(parts, version),
        origin=origin,
        agent=None if agent is None else slug("an agent", agent),
        kind=kind,
        policy=None if policy is None else slug("a policy", policy),
    )
    before = PacksFolder(destination(packs, os.environ))
    made = plan(wish, before)
    with created(made.files):
        after = PacksFolder(before.path)
        _check(made, before, after)
    _tell(made, after, ["--packs", packs] if packs else [])


def _check(made: Plan, before: PacksFolder, after: PacksFolder) -> None:
    for ref, scenario in before.snapshot.scenarios.items():
        now = after.snapshot.scenarios.get(ref)
        if not now or any(now.variants.get(slug) != variant for slug, variant in scenario.variants.items()):
            why = "it uses an agent, a policy or a template with the same name as a new one"
            raise refusal(f"that would change {ref}: {why}; choose another name, or another pack")
    if made.ref:
        scenario, _ = after.snapshot.find(made.ref, made.template)
        if made.check:
            made.check(scenario)


def _tell(made: Plan, packs: PacksFolder, options: list[str]) -> None:
    out = Output()
    out.say(Text("Made", "bold"))
    for location in made.files:
        out.say("  ", harmless(shown(location)))
    command = ["moot", "validate"]
    if ref := made.ref:
        is_newest = packs.versions(ref.pack, ref.scenario)[0] == ref
        command = ["moot", "run", f"{ref.pack}/{ref.scenario}" if is_newest else str(ref)]
        command += ["--template", made.template] if made.template else []
    if made.advice:
        out.say()
    for line in made.advice:
        out.say(harmless(line))
    out.say()
    out.say(Text("Next", "bold"))
    out.say("  ", Text(harmless(shlex.join(command + options)), "cyan"))
