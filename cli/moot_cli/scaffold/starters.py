"""The first files of a pack, a scenario, an agent and a policy. Their text is in templates/."""

import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from moot_catalog.tree import File, Location
from moot_cli.scaffold.folder import Files
from moot_cli.scaffold.names import scalar, title
from moot_shared.contracts.snapshot import ScenarioRef
from moot_shared.contracts.wire import JsonObject


class Kind(NamedTuple):
    code: str
    framework: str
    start: str


KINDS = {
    "custom": Kind("agent.py", "custom", "entrypoint: agent:assess"),
    "langgraph": Kind("agent.py", "langgraph", "entrypoint: agent:build_graph"),
    "langchain": Kind("agent.py", "langchain", "entrypoint: agent:build_chain"),
    "crewai": Kind("agent.py", "crewai", "entrypoint: agent:build_crew"),
    "assessor": Kind("assess.mjs", "custom", "assessor: [node, assess.mjs]"),
    "command": Kind("agent.py", "custom", "command: [python, agent.py]"),
}


def pack(folder: Location, slug: str) -> Files:
    return {folder / "pack.yaml": _filled("pack.yaml", slug=slug, name=title(slug))}


def scenario(folder: Location, ref: ScenarioRef, agent: str, policy_id: str) -> Files:
    names = {**ref._asdict(), "name": title(ref.scenario), "agent": agent, "policy": policy_id}
    return {
        folder / "scenario.yaml": _filled("scenario.yaml", **names),
        folder / "templates/default.yaml": _filled("default.yaml"),
        folder / "templates/large.yaml": _filled("large.yaml"),
        folder / "fixtures/sample.json": _filled("sample.json"),
    }


def agent(folder: Location, kind_name: str) -> Files:
    kind = KINDS[kind_name]
    about = _filled("agent.yaml", ref=folder.name, name=title(folder.name), framework=kind.framework)
    return {
        folder / "agent.yaml": File(about.content + f"  {kind.start}\n".encode(), False),
        folder / kind.code: File(_text(f"{kind_name}{Path(kind.code).suffix}").encode(), False),
    }


def policy(file: Location, policy_id: str) -> Files:
    return {file: _filled("policy.yaml", id=policy_id)}


def trial(file: Location, launch: JsonObject) -> Files:
    """A template that overrides these parts of the launch."""
    lines = []
    for key, value in launch.items():
        items = [f"  - {flow(item)}" for item in value] if isinstance(value, list) else None
        lines += [f"{key}:", *items] if items else [f"{key}: {flow(value)}"]
    head = _filled("trial.yaml", slug=file.stem, name=title(file.stem))
    return {file: File(head.content + "".join(f"      {line}\n" for line in lines).encode(), False)}


def flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(key)}: {flow(item)}" for key, item in value.items()) + "}"
    return scalar(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _text(name: str) -> str:
    return (files(__package__) / "templates" / f"{name}.tmpl").read_text(encoding="utf-8")


def _filled(template: str, /, **names: str) -> File:
    text = Template(_text(template)).substitute({key: scalar(name) for key, name in names.items()})
    return File(text.encode(), False)
