"""OpenAI's chat completions, as far as compatible servers agree on them. Pure."""

import uuid
from typing import Annotated, Any, Literal

import msgspec

from moot_shared.contracts.model import Message, ModelReply, ModelRequest, Tool, ToolCall
from moot_shared.contracts.wire import JsonObject

Answering = Literal["schema", "tool", "text"]
_ANSWER = "answer"


def request_body(request: ModelRequest, answering: Answering) -> JsonObject:
    body: JsonObject = {"messages": [_message(each) for each in request.messages]}
    if request.stop:
        body["stop"] = request.stop
    if not request.answer_schema:
        return body | _offer(request.tools, request.tool_choice)
    if answering == "tool":
        return body | _offer([Tool(_ANSWER, request.answer_schema, "Give your answer.")], _ANSWER)
    if answering == "schema":
        # Not `strict`, under which OpenAI refuses open objects, such as an offer's terms. The kit checks each reply.
        schema = {"name": _ANSWER, "schema": request.answer_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def _message(message: Message) -> JsonObject:
    said: JsonObject = {"role": message.role, "content": message.content}
    if message.tool_calls:
        said["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    if message.tool_call_id:
        said["tool_call_id"] = message.tool_call_id
    return said


def _offer(tools: list[Tool], choice: str) -> JsonObject:
    if not tools:
        return {}
    if choice not in ("auto", "none", "required"):  # llama.cpp, for one, takes no name as the choice
        tools, choice = [tool for tool in tools if tool.name == choice], "required"
    return {"tools": [{"type": "function", "function": tool} for tool in tools], "tool_choice": choice}


class _Function(msgspec.Struct, frozen=True):
    name: str
    arguments: str | dict[str, Any] | None = None


class _Call(msgspec.Struct, frozen=True):
    function: _Function
    id: str | None = None


class _Part(msgspec.Struct, frozen=True):
    text: str = ""


class _Said(msgspec.Struct, frozen=True):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(msgspec.Struct, frozen=True):
    message: _Said
    finish_reason: str | None = None


class _Usage(msgspec.Struct, frozen=True):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct, frozen=True):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


def read_reply(body: bytes, request: ModelRequest) -> ModelReply:
    """Raises DecodeError for what is no chat completion. An answer given as a tool call becomes the content."""
    completion = msgspec.json.decode(body, type=_Completion)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    content = choice.message.content or choice.message.refusal or ""
    text = content if isinstance(content, str) else "".join(part.text for part in content)
    calls = tuple(map(_tool_call, choice.message.tool_calls or []))
    if request.answer_schema and calls:
        text, calls = "\n".join(call.arguments for call in calls), ()  # two answers do not parse as one
    return ModelReply(text, calls, choice.finish_reason, usage.prompt_tokens, usage.completion_tokens)


def _tool_call(call: _Call) -> ToolCall:
    arguments = call.function.arguments or "{}"
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return ToolCall(call.function.name, text, call.id or f"call_{uuid.uuid4().hex}")
