"""Turns what an agent.yaml names, an entrypoint or an assessor, into a function from context to answer."""

import asyncio
import functools
import importlib
import inspect
import operator
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import msgspec

from moot_agent import frameworks
from moot_agent.context import Context
from moot_agent.errors import AgentError
from moot_shared.contracts.agent import Agent, Framework
from moot_shared.errors import did_you_mean

_FOR_ASSESSORS = {"inputs", "config", "participantId", "role", "scenarioRef", "runId", "sessionId"}

Judge = Callable[[Context], object]  # each mode's driver reads the answer in its own way


def load_judge(agent: Agent, folder: Path) -> Judge | None:
    """None for the stock coordinator. `folder` holds the agent's code, and is the working directory."""
    if agent.entrypoint:
        return as_judge(_import_entrypoint(agent.entrypoint, folder), agent.framework)
    if agent.assessor:
        return functools.partial(_ask_assessor, agent.assessor)
    return None


def as_judge(target: object, framework: Framework) -> Judge:
    """`target` is a graph, chain or crew, or a sync or async function of ctx that returns one or an answer."""
    adapter = frameworks.adapter(framework)

    def judge(ctx: Context) -> object:
        made = target(ctx) if callable(target) and not (adapter and adapter.accepts(target)) else target
        if inspect.iscoroutine(made):
            made = asyncio.run(made)
        if adapter and adapter.accepts(made):
            return adapter.run(made, ctx)
        if any(hasattr(made, method) for method in ("invoke", "compile", "kickoff")):
            raise AgentError(
                f"the entrypoint gave a {type(made).__name__}, which the framework '{framework}' does not run; "
                "set spec.framework in agent.yaml to langgraph, langchain or crewai, as fits"
            )
        return made

    return judge


def _import_entrypoint(entrypoint: str, folder: Path) -> object:
    module_name, _, name = entrypoint.partition(":")
    package = module_name.partition(".")[0]
    is_own = (folder / f"{package}.py").exists() or (folder / package).is_dir()
    if is_own and package in sys.modules:
        raise AgentError(f"entrypoint '{entrypoint}': Python has loaded another module named '{package}'; rename yours")
    sys.path.insert(0, str(folder))
    module = importlib.import_module(module_name)
    try:
        return operator.attrgetter(name)(module)
    except AttributeError as error:
        hint = did_you_mean(name, vars(module))
        raise AgentError(f"entrypoint '{entrypoint}': module '{module_name}' has no '{name}'{hint}") from error


def _ask_assessor(command: list[str], ctx: Context) -> str:
    fields = {each.encode_name: getattr(ctx, each.name) for each in msgspec.structs.fields(ctx)}
    data = {name: value for name, value in fields.items() if name in _FOR_ASSESSORS}
    matter = {"table": ctx.table} if ctx.table else {"proposal": ctx.proposal, "proposals": ctx.proposals}
    question = msgspec.json.encode({**data, **matter, "brief": ctx.brief, "answerSchema": ctx.answer_schema})
    finished = subprocess.run(command, input=question + b"\n", stdout=subprocess.PIPE, check=False)
    if finished.returncode:
        raise AgentError(f"the assessor `{' '.join(command)}` exited with code {finished.returncode}")
    return finished.stdout.decode("utf-8-sig", errors="replace")
