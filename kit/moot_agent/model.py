"""The one model that agents talk to, whichever framework they are written in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from moot_agent import frameworks
from moot_agent.assessment import Assessment

if TYPE_CHECKING:
    from crewai import BaseLLM
    from langchain_core.language_models import BaseChatModel


@dataclass(frozen=True)
class Message:
    role: str  # system, user, assistant or tool
    content: str


Script = str | Assessment | Callable[[Sequence[Message]], str | Assessment]


@dataclass(frozen=True)
class Model:
    """Get one from `Context.model`."""

    reply: Callable[[Sequence[Message]], str]

    @classmethod
    def scripted(cls, script: Script) -> "Model":
        def reply(messages: Sequence[Message]) -> str:
            answer = script(messages) if callable(script) else script
            return answer.to_json() if isinstance(answer, Assessment) else answer

        return cls(reply)

    def ask(self, prompt: str) -> str:
        return self.reply([Message("user", prompt)])

    def langchain(self) -> "BaseChatModel":
        """This model as a LangChain chat model, for chains and graphs."""
        frameworks.preload("langchain")
        from moot_agent.frameworks.langchain import ChatModel

        return ChatModel(reply=self.reply)

    def crewai(self) -> "BaseLLM":
        """This model as the `llm` of a CrewAI agent."""
        frameworks.preload("crewai")
        from moot_agent.frameworks.crewai import CrewModel

        return CrewModel(model="moot", reply=self.reply)
