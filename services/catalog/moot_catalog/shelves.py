"""The agents and policies of one folder. A scenario looks names up in several shelves, nearest first."""

from typing import NamedTuple

from moot_catalog.agents import BundledAgent, read_agent
from moot_catalog.documents import DATA_SUFFIXES, Documents
from moot_catalog.manifests import Interpreters, read_manifests
from moot_catalog.naming import rivals
from moot_catalog.nodes import Report
from moot_catalog.policies import read_policy
from moot_catalog.tree import Location
from moot_shared.contracts.policy import Policy
from moot_shared.contracts.snapshot import Problem


class Shelf(NamedTuple):
    """A broken definition keeps its name, with its first error, so that no namesake further away stands in."""

    agents: dict[str, BundledAgent | Problem]
    policies: dict[str, Policy | Problem]
    report: Report


def read_shelf(documents: Documents, agents: Location | None, policies: Location) -> Shelf:
    shelf = Shelf({}, {}, Report())
    for folder in documents.folders(agents, shelf.report) if agents else ():
        agent, report = documents.tree.remember(read_agent, documents, folder)
        shelf.agents[folder.name] = agent or report.errors[0]
        shelf.report.extend(report)

    files = documents.files(policies, DATA_SUFFIXES, shelf.report)
    readings = {file: documents.tree.remember(read_policy, documents, file) for file in files}
    losers = rivals("policy", [(reading.ids[0], file, reading.at) for file, reading in readings.items()])
    for file, reading in readings.items():
        report = Report([*reading.report, *losers.get(file, ())])
        shelf.report.extend(report)
        for policy_id in reading.ids:
            if reading.policy and not report.errors:
                shelf.policies[policy_id] = reading.policy
            else:
                shelf.policies.setdefault(policy_id, report.errors[0])
    return shelf


def read_project_shelf(documents: Documents, project: Location, interpreters: Interpreters) -> Shelf:
    """What the playground keeps beside its packs folder: policies, and agents as manifests."""
    shelf = read_shelf(documents, None, Location((project / "policies").path, f"{project.label}policies/"))
    shelf.agents.update(read_manifests(documents, project, interpreters, shelf.report))
    return shelf
