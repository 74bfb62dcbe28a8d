"""A specialist that puts the brief to the model in the way that its input names. The script must never be heard."""

from typing import Literal

from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from pydantic import BaseModel

from moot_agent import Context

SCRIPT = '{"recommendation": "APPROVE", "status": "COMPLETE", "reason": "the script spoke"}'


class Opinion(BaseModel):
    recommendation: Literal["APPROVE", "REJECT"]
    reason: str


@tool
def balance(account: str) -> str:
    """An account's balance."""
    return f"{account} holds 40"


def think(ctx: Context):
    model = ctx.model(SCRIPT).langchain()
    prompt = [("system", f"You are the {ctx.role}. Be brief."), HumanMessage(ctx.brief)]
    match ctx.inputs.get(ctx.participant_id):
        case "stream":
            return "".join(chunk.text for chunk in model.stream(prompt))
        case "class":
            return model.with_structured_output(Opinion).invoke(prompt)
        case "schema":
            return model.with_structured_output(ctx.answer_schema).invoke(prompt)
        case "notes":
            return model.invoke([*prompt, HumanMessage(model.invoke("Take notes.").text)])
        case "tools":
            while (reply := model.bind_tools([balance]).invoke(prompt)).tool_calls:
                prompt += [reply, *map(balance.invoke, reply.tool_calls)]
            return reply
        case "signal":
            ctx.signal("thinking", {"role": ctx.role})
    return model.invoke(prompt)
