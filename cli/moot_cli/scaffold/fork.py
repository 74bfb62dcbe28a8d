"""A copy of a scenario under another name, with all that it needs there."""

import os
import posixpath
from collections.abc import Iterator

import yaml
from msgspec.structs import replace

from moot_catalog.documents import YAML_SUFFIXES
from moot_catalog.limits import MAX_BUNDLE_BYTES, MAX_DEPTH
from moot_catalog.nodes import Report, quoted
from moot_catalog.roots import built_in_packs
from moot_catalog.tree import File, Location, Unreadable
from moot_cli.scaffold.folder import Files, PacksFolder, shown
from moot_cli.scaffold.names import refusal
from moot_cli.scaffold.rewriting import KeyPath, rewrite
from moot_shared.contracts.snapshot import Scenario, ScenarioRef
from moot_shared.errors import Code, MootError, did_you_mean

_READ_BY_THE_CATALOG = ("scenarios", "agents", "policies", "pack.yaml", "pack.yml")


def find_source(text: str, own: PacksFolder) -> tuple[PacksFolder, ScenarioRef]:
    """The user's scenario of this name, else the built-in one. Without a version, the newest."""
    name, at, version = text.partition("@")
    pack, _, scenario = name.partition("/")
    folder = own if own.versions(pack, scenario) else PacksFolder(built_in_packs())
    if not (versions := folder.versions(pack, scenario)):
        hint = did_you_mean(name, {f"{ref.pack}/{ref.scenario}" for ref in (*own.refs, *folder.refs)})
        raise MootError(Code.SCENARIO_NOT_FOUND, f"--from names no scenario: {quoted(text)}{hint}")
    ref = ScenarioRef(pack, scenario, version) if at else versions[0]
    for broken in folder.snapshot.find(ref, None)[0].refusals.values():
        raise MootError.from_body(broken)
    return folder, ref


class Fork:
    def __init__(self, source: PacksFolder, origin: ScenarioRef, target: PacksFolder, ref: ScenarioRef) -> None:
        self.files: Files = {}
        self._source, self._origin = source, origin
        self._original = source.snapshot.scenarios[str(origin)]
        self._old_pack, self._new_pack = source.pack(origin.pack), target.pack(ref.pack)
        self._folder = target.version_folder(ref)
        self._copied_agents: set[str] = set()
        self._places = dict(self._contents(source.version_folder(origin), self._folder))
        names: dict[KeyPath, str] = {("metadata", field): name for field, name in ref._asdict().items()}
        renamed = {file: names if file.stem.lower() == "scenario" else {} for file in self._places}
        renamed |= {
            file: {("metadata", "scenarioVersion"): str(ref)}
            for file in source.documents.files(source.version_folder(origin) / "templates", YAML_SUFFIXES, Report())
        }
        if self._old_pack != self._new_pack:
            self._place_agents()
            self._place_policies(target)
        for file in list(self._places):
            self._copy(file, renamed.get(file, {}))

    def check(self, forked: Scenario) -> None:
        """Refuses a fork that would run differently, as it does where its pack gives a name another meaning."""
        advice = "rename that one, or fork into another pack"
        for slug, variant in self._original.variants.items():
            copy = forked.variants.get(slug)
            if copy and copy.policy != variant.policy:
                name = variant.launch.policy_version
                raise refusal(f"the policy '{name}' is not the same there as for {self._origin}; {advice}")
            for ref, key in variant.agents.items():
                if copy and ref not in self._copied_agents and copy.agents.get(ref) != key:
                    raise refusal(f"the agent '{ref}' is not the same there as for {self._origin}; {advice}")
            if not copy or replace(copy, agents=variant.agents) != variant:
                raise refusal(f"a copy of {self._origin} would launch differently; copy its folder by hand")

    def _contents(self, old: Location, new: Location) -> Iterator[tuple[Location, Location]]:
        report = Report()
        entries = self._source.documents.entries(old, report)
        if report.errors or old.relative.count("/") > MAX_DEPTH:
            raise refusal(f"cannot copy {shown(old)}: it cannot be read, or is a link that leads outside or in a loop")
        for name, is_folder in entries.items():
            yield from self._contents(old / name, new / name) if is_folder else [(old / name, new / name)]

    def _place_agents(self) -> None:
        for ref in sorted({ref for variant in self._original.variants.values() for ref in variant.agents}):
            old, new = self._old_pack / "agents" / ref, self._new_pack / "agents" / ref
            if os.path.isdir(old.path) and not os.path.lexists(new.path):
                self._places.update(self._contents(old, new))
                self._copied_agents.add(ref)

    def _place_policies(self, target: PacksFolder) -> None:
        launches = [variant.launch for variant in self._original.variants.values()]
        needed = {launch.policy_version for launch in launches}
        needed |= {commitment.policy_ref for launch in launches for commitment in launch.commitments or ()}
        needed -= set(target.policy_files(self._new_pack))
        for policy_id, file in self._source.policy_files(self._old_pack).items():
            if policy_id in needed:
                place = self._new_pack / "policies" / file.name
                if os.path.lexists(place.path):  # a policy goes by its id, so any file name will do
                    place = self._new_pack / "policies" / f"{self._origin.pack}-{file.name}"
                self._places[file] = place

    def _copy(self, file: Location, values: dict[KeyPath, str]) -> None:
        place = self._places[file]
        if place in self.files and not values:
            return
        try:
            self.files[place] = original = self._source.documents.tree.read(file, MAX_BUNDLE_BYTES)
        except Unreadable as fault:
            raise refusal(f"cannot copy {shown(file)}: the file {fault}") from fault

        def include(at: KeyPath, reference: str) -> str:
            inner = {path[len(at) :]: value for path, value in values.items() if path[: len(at)] == at}
            now = self._included(file.sibling(reference), inner)
            if now == place.sibling(reference):
                return reference
            return posixpath.relpath(now.path, posixpath.dirname(place.path))

        if values or file.name.lower().endswith(YAML_SUFFIXES):
            try:
                self.files[place] = File(rewrite(original.content, values, include), original.executable)
            except (yaml.YAMLError, UnicodeError, Unreadable, RecursionError):
                return  # the scenario loaded, so it does not read this file, which is copied as it is

    def _included(self, file: Location, values: dict[KeyPath, str]) -> Location:
        """Where the fork finds an included file. One that it can go on sharing with the original stays shared."""
        if file not in self._places:
            within = file.relative.removeprefix(f"{self._old_pack.relative}/")
            in_pack = within != file.relative
            reachable = self._old_pack == self._new_pack if in_pack else file.root == self._folder.root
            if not os.path.exists(file.path) or (reachable and not values):
                return file
            alike = self._new_pack / within
            fits = in_pack and within.partition("/")[0] not in _READ_BY_THE_CATALOG and not os.path.lexists(alike.path)
            self._places[file] = alike if fits and not values else self._folder / "includes" / file.relative
        self._copy(file, values)
        return self._places[file]
