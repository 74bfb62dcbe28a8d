"""The one model that agents talk to, whichever framework they are written in: a script, or the run's real model."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from moot_agent import frameworks
from moot_agent.answers import Answer
from moot_agent.channel import Channel
from moot_agent.errors import AgentError
from moot_shared.contracts.bootstrap import Backoff
from moot_shared.contracts.model import Message, ModelReply, ModelRequest, ToolCall
from moot_shared.contracts.wire import JsonObject

if TYPE_CHECKING:
    from crewai import BaseLLM
    from langchain_core.language_models import BaseChatModel

__all__ = ["FREE", "Form", "Message", "Model", "RealModel", "Script", "ScriptedModel", "ToolCall"]

TRIES = 3
_QUOTED_CHARACTERS = 2000
_REASON_CHARACTERS = 400  # a small model that repeats itself would otherwise write until the call times out

Line = str | Answer | ToolCall
Script = Line | Callable[[Sequence[Message]], Line]


@dataclass(frozen=True)
class Form:
    """What a reply must be. `read` raises ValueError or AgentError for one that is not."""

    schema: JsonObject | None
    read: Callable[[str], object]


FREE = Form(None, str)


class Model(ABC):
    """Get one from `Context.model`."""

    @abstractmethod
    def complete(self, request: ModelRequest, form: Form | None = None) -> ModelReply:
        """With no `form`, a reply is held to the mode's answer where that was asked for."""

    def ask(self, prompt: str) -> str:
        return self.complete(ModelRequest([Message("user", prompt)])).content

    def langchain(self) -> "BaseChatModel":
        """This model as a LangChain chat model, for chains and graphs."""
        frameworks.preload("langchain")
        from moot_agent.frameworks.langchain import ChatModel

        return ChatModel(source=self)

    def crewai(self) -> "BaseLLM":
        """This model as the `llm` of a CrewAI agent."""
        frameworks.preload("crewai")
        from moot_agent.frameworks.crewai import CrewModel

        return CrewModel(model="moot", source=self)


class ScriptedModel(Model):
    def __init__(self, script: Script) -> None:
        self._script = script

    def complete(self, request: ModelRequest, form: Form | None = None) -> ModelReply:
        line = self._script(request.messages) if callable(self._script) else self._script
        if isinstance(line, Answer):
            line = line.to_json()
        if isinstance(line, str) and request.demands_tool:
            line = ToolCall(request.tools[0].name if request.tool_choice == "required" else request.tool_choice, line)
        if isinstance(line, ToolCall):
            return ModelReply(tool_calls=(replace(line, id=line.id or f"call_{uuid.uuid4().hex}"),))
        return ModelReply(line)


class RealModel(Model):
    """It never sees the script's words, so it cannot fall back on them."""

    def __init__(self, channel: Channel, answer: type[Answer], *, always_answers: bool) -> None:
        self._channel = channel
        self._answer = answer
        self._always_answers = always_answers

    def complete(self, request: ModelRequest, form: Form | None = None) -> ModelReply:
        form = form or self._form_of(request)
        # A schema would keep the model from calling its tools, so then it is imposed only to mend an answer.
        request = replace(request, answer_schema=None if request.tools else form.schema)
        for tries in range(1, TRIES + 1):
            reply = self._channel.call_model(request)
            if not (fault := _fault_in(reply, request, form)):
                return reply
            if tries < TRIES:
                self._channel.post(Backoff(f"the model is asked again: {fault}", 0))
                request = _corrected(request, reply, fault, form)
        raise AgentError(f"the model gave no usable reply in {TRIES} tries: {fault}")

    def _form_of(self, request: ModelRequest) -> Form:
        if self._always_answers or any(self._answer.FORMAT in message.content for message in request.messages):
            schema = self._answer.schema()
            schema["properties"]["reason"]["maxLength"] = _REASON_CHARACTERS
            return Form(schema, self._answer.read)
        return FREE


def _fault_in(reply: ModelReply, request: ModelRequest, form: Form) -> str | None:
    cut = "it was cut off at the token limit; " if reply.finish_reason == "length" else ""
    if request.demands_tool and not reply.tool_calls:
        return f"{cut}it called no tool, and has to call one"
    for call in reply.tool_calls:
        if call.name not in (names := [tool.name for tool in request.tools]):
            return f"it called {call.name[:100]!r}, which is not among its tools ({', '.join(names)})"
        try:
            msgspec.json.decode(call.arguments, type=dict)
        except msgspec.DecodeError as error:
            return f"{cut}the arguments for {call.name} are not a JSON object ({error})"
    if not reply.tool_calls:
        try:
            form.read(reply.content)
        except (AgentError, ValueError, msgspec.DecodeError) as error:
            return f"{cut}{error!s:.700}"
    return None


def _corrected(request: ModelRequest, reply: ModelReply, fault: str, form: Form) -> ModelRequest:
    said = reply.content or " ".join(f"{call.name}({call.arguments})" for call in reply.tool_calls) or "(nothing)"
    exchange = [
        Message("assistant", said[:_QUOTED_CHARACTERS]),
        Message("user", f"That reply cannot be used: {fault}. Reply again."),
    ]
    meant_to_answer = not (reply.tool_calls or request.demands_tool)
    schema = form.schema if meant_to_answer else request.answer_schema
    return replace(request, messages=[*request.messages, *exchange], answer_schema=schema)
