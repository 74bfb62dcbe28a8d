"""What an agent's author imports. The author writes judgement; the kit speaks the protocol."""

from moot_agent.answers import Ballot, Contribution, Reply, Response, Result
from moot_agent.assessment import Assessment, Recommendation
from moot_agent.context import Context, Proposal
from moot_agent.errors import AgentError
from moot_agent.model import Message, Model
from moot_agent.scorecard import Rule, Scorecard, score
from moot_agent.tables import Convergence, Handoff, Negotiation, Offer, Remark, Request, Task

__all__ = [
    "AgentError",
    "Assessment",
    "Ballot",
    "Context",
    "Contribution",
    "Convergence",
    "Handoff",
    "Message",
    "Model",
    "Negotiation",
    "Offer",
    "Proposal",
    "Recommendation",
    "Remark",
    "Reply",
    "Request",
    "Response",
    "Result",
    "Rule",
    "Scorecard",
    "Task",
    "score",
]
