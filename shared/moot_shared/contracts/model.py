"""A call to the run's model: POST /model on the channel. Hosting holds the key and knows the provider's dialect."""

from typing import Annotated

from msgspec import Meta

from moot_shared.contracts.wire import JsonObject, Sparse


class ToolCall(Sparse, frozen=True):
    name: str
    arguments: str = "{}"  # JSON as the model wrote it, so it may not parse
    id: str = ""


class Message(Sparse, frozen=True):
    role: str  # system, user, assistant or tool
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None


class Tool(Sparse, frozen=True):
    name: str
    parameters: JsonObject
    description: str = ""


class ModelRequest(Sparse, frozen=True):
    messages: Annotated[list[Message], Meta(min_length=1)]
    answer_schema: JsonObject | None = (
        None  # the reply's content is to be JSON of this form; tools are then not offered
    )
    tools: list[Tool] = []
    tool_choice: str = "auto"  # or none, required or a tool's name
    stop: list[str] = []

    @property
    def demands_tool(self) -> bool:
        return bool(self.tools) and not self.answer_schema and self.tool_choice not in ("auto", "none")


class ModelReply(Sparse, frozen=True):
    """A token count is None where the provider gave none."""

    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
