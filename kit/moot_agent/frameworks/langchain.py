"""LangChain runnables as agents, and the kit's model as a LangChain chat model."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable

from moot_agent.context import Context
from moot_agent.model import Message


class ChatModel(BaseChatModel):
    reply: Callable[[Sequence[Message]], str]

    @property
    def _llm_type(self) -> str:
        return "moot"

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        roles = [converted["role"] for converted in convert_to_openai_messages(messages)]
        text = self.reply([Message(role, str(message.text)) for role, message in zip(roles, messages, strict=True)])
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


def accepts(candidate: object) -> bool:
    return isinstance(candidate, Runnable)


def run(candidate: Runnable[Any, Any], ctx: Context) -> object:
    # Only the async call can run both sync and async steps.
    return _answer_in(asyncio.run(candidate.ainvoke({"brief": ctx.brief, **ctx.inputs})))


def _answer_in(output: object) -> object:
    if isinstance(output, BaseMessage):
        return str(output.text)
    if isinstance(output, Mapping) and "recommendation" not in output:
        if "assessment" in output:
            return _answer_in(output["assessment"])
        if output.get("messages"):
            return _answer_in(output["messages"][-1])
    return output
