"""The agent frameworks. Each has an adapter module here, which is imported only when an agent needs it."""

import functools
import importlib
import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from moot_agent.errors import AgentError
from moot_shared.contracts.agent import Framework

if TYPE_CHECKING:
    from moot_agent.context import Context

# OTEL_SDK_DISABLED would silence CrewAI too, but with it the author's own tracing.
SWITCHES = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "OPENBLAS_NUM_THREADS": "1",  # numpy would start a native thread, which a fork does not copy
    "PYTHON_DOTENV_DISABLED": "1",
}

# What the kit and each framework import on first use, which every forked agent would otherwise pay for again.
_KIT = ["moot_agent.process", "encodings.idna"]
_LANGCHAIN = [
    "moot_agent.frameworks.langchain",
    "concurrent.futures.thread",
    "langchain_core.messages.block_translators.langchain_v0",
    "langchain_core.output_parsers.json",
    "langchain_core.output_parsers.pydantic",
    "langchain_core.output_parsers.string",
    "langchain_core.prompts.chat",
    "langchain_core.runnables.branch",
    "langchain_core.runnables.passthrough",
    "langchain_core.tracers.context",
    "langchain_core.tracers.stdout",
]
_MODULES: dict[Framework, list[str]] = {
    "custom": [],
    "langchain": _LANGCHAIN,
    "langgraph": ["moot_agent.frameworks.langgraph", *_LANGCHAIN],
    "crewai": ["moot_agent.frameworks.crewai", "crewai.hooks.contexts", "crewai.skills.tool"],
}


class Adapter(Protocol):
    def accepts(self, candidate: object) -> bool:
        """Whether this is one of the framework's graphs, chains or crews, or its model's reply."""

    def run(self, candidate: object, ctx: "Context") -> object:
        """Executes it, and returns its answer without the framework's wrapping."""


def adapter(framework: Framework) -> Adapter | None:
    preload(framework)
    return None if framework == "custom" else cast(Adapter, sys.modules[f"{__name__}.{framework}"])


@functools.cache
def preload(framework: Framework) -> None:
    """Imports all that an agent on this framework needs. Starts no thread and opens no channel, so a fork is safe."""
    os.environ.update(SWITCHES)
    if framework == "crewai" and "CREWAI_STORAGE_DIR" not in os.environ:
        with tempfile.TemporaryDirectory() as folder:  # CrewAI reads and writes its storage while it is imported
            isolate_crewai(Path(folder))
            try:
                _import(framework)
            finally:
                del os.environ["CREWAI_STORAGE_DIR"]
    else:
        _import(framework)


def _import(framework: Framework) -> None:
    for module in _KIT:
        importlib.import_module(module)
    try:
        for module in _MODULES[framework]:
            importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise AgentError(
            f"this agent needs {framework}, which is not installed ({error}); run: pip install 'macp-moot[{framework}]'"
        ) from error


def isolate_crewai(folder: Path) -> None:
    """Gives CrewAI storage that no other agent shares, and a recorded "no" to its first-run question about traces."""
    folder.mkdir(exist_ok=True)
    (folder / ".crewai_user.json").write_text('{"first_execution_done": true, "trace_consent": false}')
    os.environ["CREWAI_STORAGE_DIR"] = str(folder)
