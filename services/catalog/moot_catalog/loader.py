"""Reads a packs folder into a catalog. Loading again redoes only what changed."""

import os
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

import semver

from moot_catalog.agents import BundledAgent
from moot_catalog.decoding import decode
from moot_catalog.documents import Documents
from moot_catalog.drafts import read_draft
from moot_catalog.entrypoints import check_code
from moot_catalog.formats import PackFile
from moot_catalog.manifests import Interpreters
from moot_catalog.naming import check_folder_names, rivals
from moot_catalog.nodes import Node, Report, quoted, start_of
from moot_catalog.roots import built_in_packs
from moot_catalog.shelves import Shelf, read_project_shelf, read_shelf
from moot_catalog.tree import Location, Tree
from moot_catalog.versions import Lookup, Version, link, refusal_for
from moot_shared.contracts.agent import Agent
from moot_shared.contracts.snapshot import Pack, Problem, Scenario, ScenarioRef, Snapshot
from moot_shared.versions import precedence

SHARED = "_shared"


class Catalog(NamedTuple):
    snapshot: Snapshot  # the versions of a scenario come newest first
    agents: dict[str, Agent]  # by ref, used or not; of namesakes, that of _shared, else a pack, else the built-in one
    problems: list[Problem]


class _Claim(NamedTuple):
    """A folder's claim to be the pack with this slug."""

    slug: str
    at: Node
    pack: Pack | None  # for a broken file, the last good copy if there is one
    report: Report


class Loader:
    """Not safe for calls from several threads at once."""

    def __init__(self, root: Path, built_ins: Path | None = None, interpreters: Interpreters | None = None) -> None:
        self._tree = Tree()
        self._documents = Documents(self._tree)
        self._root = Location(os.path.abspath(root))
        self._shared = [partial(self._shelf, self._root / SHARED)]
        built_ins = (built_ins or built_in_packs()).resolve()
        if root.resolve() != built_ins:
            beside = Location(os.path.dirname(self._root.root), "../"), interpreters or Interpreters()
            self._shared.append(partial(self._tree.remember, read_project_shelf, self._documents, *beside))
            self._shared.append(partial(self._shelf, Location(str(built_ins), "<built-in>/") / SHARED))
        self._last_packs: dict[Location, Pack] = {}
        self._last_versions: dict[Location, Version] = {}

    def load(self, afresh: bool = False) -> Catalog:
        """The same object as before, where no file has changed. `afresh` reads every file whatever it seems."""
        if afresh:
            self._tree.forget_all()
        self._tree.forget_changed()
        return self._tree.remember(self._catalog)

    def _catalog(self) -> Catalog:
        report = Report()
        snapshot = Snapshot({}, {}, {}, {}, {}, {})
        versions: dict[Location, Version] = {}
        claims = self._claims(report)
        for folder, claim in claims.items():
            found = self._versions(folder, claim.slug, report)
            if claim.pack:
                snapshot.packs[claim.slug] = claim.pack
                versions |= found
            else:
                refusal = refusal_for(claim.report.errors)
                snapshot.refusals.update({str(version.ref): refusal for version in found.values()})
        for version in versions.values():
            _publish(version, snapshot)
        _check_data_is_used(versions.values(), report)
        self._last_packs = {folder: claim.pack for folder, claim in claims.items() if claim.pack}
        self._last_versions = versions

        shared, *further = (shelf() for shelf in self._shared)
        shelves = [shared, *map(self._shelf, claims), *further]
        agents = {agent.ref: agent for agent in snapshot.agents.values()}
        for shelf in reversed(shelves):
            report.extend(shelf.report)
            agents |= {ref: found.agent for ref, found in shelf.agents.items() if isinstance(found, BundledAgent)}
        for folder in (self._root / SHARED, *claims):
            report.extend(self._tree.remember(self._check_agents, folder))
        problems = sorted(report, key=lambda problem: (problem.path, problem.line or 0, problem.column or 0))
        return Catalog(snapshot, dict(sorted(agents.items())), problems)

    def _claims(self, report: Report) -> dict[Location, _Claim]:
        """The pack folders, less those whose slug belongs to another."""
        claims = {}
        for folder in self._documents.folders(self._root, report):
            if not folder.name.startswith("_"):
                claim, notes = self._tree.remember(self._read_pack, folder)
                report.extend(notes)
                if claim:
                    claims[folder] = claim
        if not claims:
            report.warn(start_of(self._root), "the packs folder holds no packs: each is a folder with a pack.yaml")
        losers = rivals("pack", [(claim.slug, folder, claim.at) for folder, claim in claims.items()])
        taken = {claim.slug for folder, claim in claims.items() if folder not in losers}
        for folder, conflict in losers.items():
            report.extend(conflict)
            last = self._last_packs.get(folder)
            if last and last.slug not in taken:
                claims[folder] = claims[folder]._replace(slug=last.slug, pack=last)
                taken.add(last.slug)
            elif claims[folder].slug in taken:
                del claims[folder]
            else:
                claims[folder] = claims[folder]._replace(pack=None, report=conflict)
        return claims

    def _shelf(self, folder: Location) -> Shelf:
        return self._tree.remember(read_shelf, self._documents, folder / "agents", folder / "policies")

    def _check_agents(self, folder: Location) -> Report:
        report = Report()
        for ref, found in self._shelf(folder).agents.items():
            if isinstance(found, BundledAgent):
                report.extend(check_code(self._documents, folder / "agents" / ref, found))
        return report

    def _lookup(self, pack: Location) -> Lookup:
        return Lookup.through([self._shelf(pack), *(shelf() for shelf in self._shared)])

    def _read_pack(self, folder: Location) -> tuple[_Claim | None, Report]:
        report = Report()
        root = self._documents.load_named(folder, "pack", report)
        if root is None:
            if "scenarios" in self._documents.entries(folder, report):
                report.warn(start_of(folder), "the folder has no pack.yaml, so its scenarios are left out")
            return None, report
        file = decode(root, PackFile, report)
        check_folder_names(folder, self._documents.entries(folder, report), ("scenarios", "agents", "policies"), report)
        at = root.get("metadata", "slug")
        if "/" in at.string:
            report.error(at, "metadata.slug must not contain '/'")
        elif at.string and at.string != folder.name:
            report.warn(at, f"the pack is {quoted(at.string)}, as its slug says, though its folder has another name")
        if file is None or report.errors:
            last = self._last_packs.get(folder)
            return _Claim(last.slug if last else at.string or folder.name, at, last, report), report
        about = file.metadata
        return _Claim(about.slug, at, Pack(about.slug, about.name, about.description, about.tags), report), report

    def _versions(self, pack: Location, slug: str, report: Report) -> dict[Location, Version]:
        versions: dict[Location, Version] = {}
        folders, notes = self._tree.remember(self._folders, pack / "scenarios")
        report.extend(notes)
        for folder in folders:
            found, problems = self._tree.remember(self._scenario, pack, slug, folder)
            versions |= found
            report.extend(problems)
        return versions

    def _folders(self, parent: Location) -> tuple[list[Location], Report]:
        report = Report()
        return self._documents.folders(parent, report), report

    def _scenario(self, pack: Location, slug: str, scenario: Location) -> tuple[dict[Location, Version], Report]:
        report = Report()
        if {"scenario.yaml", "scenario.yml"} & (entries := self._documents.entries(scenario, report)).keys():
            report.warn(start_of(scenario), "the scenario file is left out; move it into a folder such as 1.0.0")
        versions = {}
        for name in sorted((name for name in entries if entries[name]), key=precedence, reverse=True):
            folder, ref = scenario / name, ScenarioRef(slug, scenario.name, name)
            if "@" in name:
                report.error(start_of(folder), "a version cannot contain '@'; rename the folder")
                continue
            draft = self._tree.remember(read_draft, self._documents, folder, ref)
            if draft is None:
                self._documents.entries(folder, report)
                report.warn(start_of(folder), "the folder has no scenario.yaml, and is left out")
                continue
            if not semver.Version.is_valid(name):
                report.warn(start_of(folder), "the name is no SemVer version such as 1.0.0, so it counts as the oldest")
            versions[folder] = link(
                ref, draft, self._tree.remember(self._lookup, pack), self._last_versions.get(folder)
            )
            report.extend(versions[folder].problems)
        return versions, report


def _check_data_is_used(versions: Collection[Version], report: Report) -> None:
    included = {file for version in versions for file in version.draft.included}
    for version in versions:
        for file in version.draft.data:
            if file not in included:
                report.warn(start_of(file), "no !include names this file, so it is unused; include it, or delete it")


def _publish(version: Version, snapshot: Snapshot) -> None:
    if not isinstance(version.published, Scenario):
        snapshot.refusals[str(version.ref)] = version.published
        return
    snapshot.scenarios[str(version.ref)] = version.published
    for variant, agents, policy in version.runnables.values():
        if variant.policy and policy:
            snapshot.policies[variant.policy] = policy
        for key, agent, bundle in agents:
            snapshot.agents[key] = agent
            snapshot.bundles[agent.bundle] = bundle
