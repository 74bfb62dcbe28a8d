"""LangGraph graphs as agents. A compiled graph is a LangChain runnable."""

from typing import Any

from langchain_core.runnables import Runnable
from langgraph.graph import StateGraph

from moot_agent.context import Context
from moot_agent.frameworks import langchain


def accepts(candidate: object) -> bool:
    return isinstance(candidate, StateGraph) or langchain.accepts(candidate)


def run(candidate: StateGraph[Any, Any, Any, Any] | Runnable[Any, Any], ctx: Context) -> object:
    return langchain.run(candidate.compile() if isinstance(candidate, StateGraph) else candidate, ctx)
