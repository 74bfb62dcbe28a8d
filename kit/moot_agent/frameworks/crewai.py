"""CrewAI crews as agents, and the kit's model as a CrewAI LLM."""

import asyncio
import json
import re
from typing import Any, cast

from crewai import BaseLLM, Crew, CrewOutput
from crewai.events.types.agent_events import AgentExecutionCompletedEvent, AgentExecutionStartedEvent
from crewai.hooks import LLMCallHookContext, register_before_llm_call_hook, unregister_before_llm_call_hook
from pydantic import Field, InstanceOf

from moot_agent.context import Context
from moot_agent.errors import AgentError
from moot_agent.model import FREE, Model
from moot_shared.contracts.model import Message, ModelRequest

# CrewAI substitutes these in a finished prompt, users' text included. They cross it with a Unicode noncharacter
# after the brace, which is taken out just before the model is called.
_CREWAI_PLACEHOLDER = re.compile(r"\{(?=(?:input|tools|tool_names|role|goal|backstory)\})")
_SHIELDED_BRACE = "{\ufdd0"

# Pydantic would complete these on first use, in every forked agent.
AgentExecutionStartedEvent.model_rebuild()
AgentExecutionCompletedEvent.model_rebuild()


class CrewModel(BaseLLM):
    source: InstanceOf[Model] = Field(exclude=True)
    _failure: AgentError | None = None

    def call(self, messages: Any, *args: Any, **kwargs: Any) -> str:
        if self._failure:  # CrewAI starts a failed task again, which would multiply the retries
            raise self._failure
        said = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        # A crew asks for its tools in plain text, which an answer's schema would rule out.
        has_tools = any(getattr(kwargs.get(caller), "tools", None) for caller in ("from_agent", "from_task"))
        stop = list(self.stop_sequences) if has_tools else []
        request = ModelRequest([Message(each["role"], each["content"]) for each in said], stop=stop)
        try:
            return self.source.complete(request, FREE if has_tools else None).content
        except AgentError as error:
            self._failure = error
            raise

    async def acall(self, messages: Any, *args: Any, **kwargs: Any) -> str:
        return await asyncio.to_thread(self.call, messages, *args, **kwargs)

    def supports_function_calling(self) -> bool:
        return False

    def get_input_tokens_count(self, messages: Any, *args: Any, **kwargs: Any) -> int:
        """CrewAI's own estimate, without the warning that it would put in every run's log."""
        return len(str(messages)) // 4


def accepts(candidate: object) -> bool:
    return isinstance(candidate, Crew)


def run(candidate: Crew, ctx: Context) -> object:
    for task in candidate.tasks:
        task.description, task.expected_output = _fill(task.description, ctx), _fill(task.expected_output, ctx)
    for agent in candidate.agents:
        agent.role, agent.goal, agent.backstory = (_fill(t, ctx) for t in (agent.role, agent.goal, agent.backstory))
    register_before_llm_call_hook(_unshield)
    try:
        output = cast(CrewOutput, candidate.kickoff())
    finally:
        unregister_before_llm_call_hook(_unshield)
    return output.pydantic or output.json_dict or output.raw


def _fill(text: str, ctx: Context) -> str:
    """Fills `{name}` in one pass. CrewAI's own filling goes on to read the values as templates too."""
    brief = ctx.brief
    values = {"brief": brief, **ctx.inputs}

    def value_of(placeholder: re.Match[str]) -> str:
        value = values.get(placeholder[1], placeholder[0])
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    filled = brief.join(re.sub(r"\{([\w-]+)\}", value_of, part) for part in text.split(brief))
    return _CREWAI_PLACEHOLDER.sub(_SHIELDED_BRACE, filled)


def _unshield(call: LLMCallHookContext) -> None:
    for message in call.messages:
        if isinstance(content := message["content"], str):
            message["content"] = content.replace(_SHIELDED_BRACE, "{")
