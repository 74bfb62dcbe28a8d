"""LangChain runnables as agents, and the kit's model as a LangChain chat model."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, UsageMetadata, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel

from moot_agent.answers import json_object_in
from moot_agent.context import Context
from moot_agent.model import Form, Model
from moot_shared.contracts.model import Message, ModelReply, ModelRequest, Tool, ToolCall


class ChatModel(BaseChatModel):
    source: Model

    @property
    def _llm_type(self) -> str:
        return "moot"

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: str | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        choice = "required" if tool_choice in ("any", True) else tool_choice or "auto"
        offered = [_tool(each) for each in tools]
        if choice not in ("auto", "none", "required", *(tool.name for tool in offered)):
            raise ValueError(f"tool_choice is {choice!r}, not auto, none, any or the name of one of the tools")
        return self.bind(offered=offered, choice=choice)

    def with_structured_output(
        self, schema: dict[str, Any] | type, *, include_raw: bool = False, **kwargs: Any
    ) -> Runnable[LanguageModelInput, Any]:
        """The operator's settings say whether the model is given a JSON Schema or a tool, so `method` is ignored."""
        form = _form(schema)

        def parse(message: AIMessage) -> object:
            parsed = form.read(message.text)
            return {"raw": message, "parsed": parsed, "parsing_error": None} if include_raw else parsed

        return self.bind(form=form) | RunnableLambda(parse)

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **bound: Any
    ) -> ChatResult:
        request = ModelRequest(
            [_message(each) for each in messages],
            tools=bound.get("offered", []),
            tool_choice=bound.get("choice", "auto"),
            stop=stop or [],
        )
        reply = self.source.complete(request, bound.get("form"))
        calls = [{"name": call.name, "args": json.loads(call.arguments), "id": call.id} for call in reply.tool_calls]
        message = AIMessage(reply.content, tool_calls=calls, usage_metadata=_usage(reply))
        return ChatResult(generations=[ChatGeneration(message=message)])


def _message(message: BaseMessage) -> Message:
    converted = convert_to_openai_messages([message])[0]
    calls = tuple(
        ToolCall(call["function"]["name"], call["function"]["arguments"], call["id"])
        for call in converted.get("tool_calls", [])
    )
    return Message(converted["role"], str(message.text), calls, converted.get("tool_call_id"))


def _tool(described: Any) -> Tool:
    function = convert_to_openai_function(
        described.get("function", described) if type(described) is dict else described
    )
    return Tool(function["name"], function.get("parameters", {"type": "object"}), function.get("description", ""))


def _form(schema: dict[str, Any] | type) -> Form:
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        return Form(schema.model_json_schema(), lambda text: schema.model_validate(json_object_in(text)))
    plain = schema if isinstance(schema, dict) and schema.get("type") == "object" else _tool(schema).parameters

    import jsonschema_rs  # few agents need it

    validator = jsonschema_rs.validator_for(plain, retriever=_fetch_nothing)

    def read(text: str) -> object:
        validator.validate(value := json_object_in(text))
        return value

    return Form(plain, read)


def _fetch_nothing(uri: str) -> NoReturn:
    raise ValueError(f"the schema refers to {uri}, which is not fetched; put it under $defs")


def _usage(reply: ModelReply) -> UsageMetadata | None:
    if (taken := reply.input_tokens) is None or (given := reply.output_tokens) is None:
        return None
    return UsageMetadata(input_tokens=taken, output_tokens=given, total_tokens=taken + given)


def accepts(candidate: object) -> bool:
    return isinstance(candidate, Runnable | BaseMessage)


def run(candidate: Runnable[Any, Any] | BaseMessage, ctx: Context) -> object:
    if isinstance(candidate, BaseMessage):  # from a function that has called the model itself
        return str(candidate.text)
    # Only the async call can run both sync and async steps.
    output = asyncio.run(candidate.ainvoke({"brief": ctx.brief, **ctx.inputs}))
    return _answer_in(output, ctx.answer_type.__struct_fields__[0])


def _answer_in(output: object, lead: str) -> object:
    """`lead` is the field by which the mode's answer is known."""
    if isinstance(output, BaseMessage):
        return str(output.text)
    if isinstance(output, Mapping) and lead not in output:
        for key in ("assessment", "answer"):
            if key in output:
                return _answer_in(output[key], lead)
        if output.get("messages"):
            return _answer_in(output["messages"][-1], lead)
    return output
