"""What an agent's author imports. The author writes judgement; the kit speaks the protocol."""

from moot_agent.assessment import Assessment, Recommendation
from moot_agent.context import Context, Proposal
from moot_agent.errors import AgentError
from moot_agent.model import Message, Model
from moot_agent.scorecard import Rule, Scorecard, score

__all__ = [
    "AgentError",
    "Assessment",
    "Context",
    "Message",
    "Model",
    "Proposal",
    "Recommendation",
    "Rule",
    "Scorecard",
    "score",
]
