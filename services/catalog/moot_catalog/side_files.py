"""The files beside a scenario that no launch needs: sample inputs in fixtures/, and leftovers in data/."""

from collections.abc import Collection

from moot_catalog.checks import DeclaredInputs, check_declared, steps_of
from moot_catalog.decoding import plain, shown
from moot_catalog.documents import DATA_SUFFIXES, Documents
from moot_catalog.nodes import Node, Report, quoted
from moot_catalog.tree import Location

MAX_DATA_DEPTH = 8  # counted from the packs root; a link may lead in a circle


def check_fixtures(
    documents: Documents, folder: Location, included: Collection[Location], inputs: DeclaredInputs | None
) -> Report:
    """No fault in a fixture keeps its scenario out. A file that the scenario includes is data, not inputs."""
    report = Report()
    for file in documents.files(folder, DATA_SUFFIXES, report):
        own = Report()
        if file not in included and (root := documents.load(file, own)) and inputs and not own.errors:
            _check_fixture(root, inputs, own)
        report.extend(own)
    return report.as_flags()


def _check_fixture(root: Node, inputs: DeclaredInputs, report: Report) -> None:
    if not isinstance(root.value, dict):
        report.error(root, f'a fixture must be a mapping of inputs, such as {{"amount": 120}}, not {shown(root)}')
        return
    check_declared(root, inputs, report)
    for error in inputs.schema.errors(inputs.schema.defaults | inputs.schema.normalize(plain(root, report))):
        steps, params = steps_of(error), error["params"]
        if extra := params.get("additionalProperty"):
            if not steps and inputs.names is not None:
                continue  # reported above, with a suggestion
            steps.append(extra)
        allowed = ", ".join(map(repr, params.get("allowedValues", [])[:20]))
        subject = f"the input {quoted('.'.join(steps))}" if steps else "the fixture"
        report.error(root.get(*steps), f"{subject} {error['message']}" + (f": {allowed}" if allowed else ""))


def data_files(documents: Documents, folder: Location) -> list[Location]:
    entries = documents.entries(folder, Report()).items() if folder.relative.count("/") < MAX_DATA_DEPTH else ()
    return [
        file
        for name, is_folder in entries
        for file in (data_files(documents, folder / name) if is_folder else [folder / name])
    ]
