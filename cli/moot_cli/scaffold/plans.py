"""What one `moot new` is to make. Nothing here writes."""

import os
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from moot_catalog.roots import built_in_packs
from moot_cli.scaffold import starters
from moot_cli.scaffold.folder import Files, PacksFolder, shown
from moot_cli.scaffold.fork import Fork, find_source
from moot_cli.scaffold.names import Address, refusal
from moot_shared.contracts.policy import is_reserved
from moot_shared.contracts.snapshot import Scenario, ScenarioRef
from moot_shared.contracts.wire import JsonObject

FIRST_SCENARIO, FIRST_VERSION = "example", "1.0.0"


class Wish(NamedTuple):
    address: Address
    origin: str | None
    agent: str | None
    kind: str | None
    policy: str | None


class Plan(NamedTuple):
    files: Files
    ref: ScenarioRef | None = None  # what can be run afterwards
    template: str | None = None
    advice: tuple[str, ...] = ()
    check: Callable[[Scenario], None] | None = None


def plan(wish: Wish, packs: PacksFolder) -> Plan:
    pack, scenario, version = wish.address
    if wish.origin is not None:
        made = _fork(wish, wish.origin, packs)
    elif scenario is None and any(ref.pack == pack for ref in packs.refs):
        if not (wish.agent or wish.policy):
            raise refusal(f"the pack '{pack}' exists already; add to it with `moot new {pack}/SCENARIO`")
        made = _parts(wish, packs, None)
    elif (versions := packs.versions(pack, scenario)) and (wish.agent or wish.policy):
        made = _parts(wish, packs, versions[0]._replace(version=version or versions[0].version))
    elif versions:
        raise refusal(_exists(versions[0], version if version not in [ref.version for ref in versions] else None))
    elif (wish.agent or wish.policy) and PacksFolder(built_in_packs()).versions(pack, scenario):
        name = f"{pack}/{scenario}"
        raise refusal(f"{name} is built in; make it yours first, with `moot new {name} --from {name}`")
    else:
        made = _scenario(wish, packs, ScenarioRef(pack, scenario or FIRST_SCENARIO, version or FIRST_VERSION))
    return made if packs.has_pack(pack) else made._replace(files=starters.pack(packs.pack(pack), pack) | made.files)


def _exists(ref: ScenarioRef, version: str | None = None) -> str:
    command = f"moot new {ref.pack}/{ref.scenario}@{version or 'VERSION'} --from {ref}"
    return f"{ref} exists already, and nothing is overwritten; for a new version, run `{command}`"


def _fork(wish: Wish, origin: str, packs: PacksFolder) -> Plan:
    pack, scenario, version = wish.address
    if wish.agent or wish.policy or wish.kind:
        raise refusal("--from copies a scenario as it is; add an agent or a policy with a second `moot new`")
    source, original = find_source(origin, packs)
    ref = ScenarioRef(pack, scenario or original.scenario, version or FIRST_VERSION)
    if os.path.lexists(packs.version_folder(ref).path):
        raise refusal(_exists(ref))
    fork = Fork(source, original, packs, ref)
    return Plan(fork.files, ref, check=fork.check)


def _scenario(wish: Wish, packs: PacksFolder, ref: ScenarioRef) -> Plan:
    agent, policy = wish.agent or f"{ref.scenario}-agent", wish.policy or ref.scenario
    files = starters.scenario(packs.version_folder(ref), ref, agent, _policy_id(ref.pack, policy))
    return Plan(files | _agent(packs, ref.pack, agent, wish.kind) | _policy(packs, ref.pack, policy), ref)


def _parts(wish: Wish, packs: PacksFolder, ref: ScenarioRef | None) -> Plan:
    """An agent or a policy and, for a scenario, a template that tries it. The user's own files stay as they are."""
    if wish.kind and not wish.agent:
        raise refusal("--kind describes a new agent; name it with --agent")
    pack = wish.address.pack
    launch = packs.snapshot.find(ref, None)[1].launch if ref else None
    use = "use it without the template" if ref else "use it"
    files: Files = {}
    overrides: JsonObject = {}
    advice = []
    if wish.agent:
        files |= _agent(packs, pack, wish.agent, wish.kind)
        others = launch.participants if launch else []
        name = wish.agent
        while any(other.id == name for other in others):
            name += "-2"
        seat = {"id": name, "role": "reviewer", "agentRef": wish.agent}
        overrides["participants"] = [*msgspec.to_builtins(others), seat]
        advice += [f"To {use}, add the agent to the participants in scenario.yaml:", f"  - {starters.flow(seat)}"]
    if wish.policy:
        files |= _policy(packs, pack, wish.policy)
        # Hints that the scenario spells out would describe its old policy.
        overrides |= {"policyVersion": _policy_id(pack, wish.policy), "policyHints": None}
        advice += [f"To {use}, name the policy in scenario.yaml:", f"  policyVersion: {overrides['policyVersion']}"]
    if ref is None:
        return Plan(files, advice=tuple(advice))
    template = "with-" + "-and-".join(filter(None, [wish.agent, wish.policy]))
    files |= starters.trial(packs.version_folder(ref) / "templates" / f"{template}.yaml", overrides)
    return Plan(files, ref, template, tuple(advice))


def _agent(packs: PacksFolder, pack: str, name: str, kind: str | None) -> Files:
    folder = packs.pack(pack) / "agents" / name
    if os.path.lexists(folder.path):
        raise refusal(f"{shown(folder)} exists already, and nothing is overwritten; choose another name with --agent")
    if name == "coordinator":
        raise refusal("an agent named 'coordinator' would replace the stock one in this pack; choose another name")
    return starters.agent(folder, kind or "custom")


def _policy(packs: PacksFolder, pack: str, name: str) -> Files:
    policy_id, folder = _policy_id(pack, name), packs.pack(pack)
    if file := packs.policy_files(folder).get(policy_id):
        raise refusal(f"{shown(file)} is the policy '{policy_id}' already; choose another name with --policy")
    return starters.policy(folder / "policies" / f"{name}.yaml", policy_id)


def _policy_id(pack: str, name: str) -> str:
    plain = f"policy.{pack}.{name}"
    return f"policy.pack.{pack}.{name}" if is_reserved(plain) else plain
