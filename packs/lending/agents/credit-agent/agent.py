"""Settles clear credit records by rule, and asks the model only about the rest."""

from typing import Literal, TypedDict

from langgraph.graph import START, StateGraph

from moot_agent import Assessment, Context

PRIME, FLOOR, FAIR = 740, 580, 660


class Application(TypedDict, total=False):
    brief: str
    creditScore: int
    priorDefaults: int
    assessment: object


def triage(application: Application) -> Literal["prime", "subprime", "borderline"]:
    if application["creditScore"] < FLOOR or application["priorDefaults"] >= 2:
        return "subprime"
    return "prime" if application["creditScore"] >= PRIME and not application["priorDefaults"] else "borderline"


def record(application: Application) -> str:
    defaults = {0: "no defaults", 1: "one default"}.get(count := application["priorDefaults"], f"{count} defaults")
    return f"a score of {application['creditScore']} with {defaults}"


def prime(application: Application) -> Application:
    return {"assessment": Assessment("APPROVE", 0.95, f"{record(application)} is a prime record")}


def subprime(application: Application) -> Application:
    return {"assessment": Assessment("REJECT", 0.95, f"{record(application)} is below what we lend to")}


def build_graph(ctx: Context) -> StateGraph:
    def borderline(application: Application) -> Application:
        if application["creditScore"] >= FAIR and not application["priorDefaults"]:
            script = Assessment("APPROVE", 0.78, f"{record(application)} is a fair record")
        else:
            script = Assessment("REJECT", 0.72, f"{record(application)} leaves too little margin")
        messages = [("system", "You are a credit analyst. Judge the credit record."), ("user", application["brief"])]
        return {"assessment": ctx.model(script).langchain().invoke(messages)}

    graph = StateGraph(Application).add_node(prime).add_node(subprime).add_node(borderline)
    return graph.add_conditional_edges(START, triage)
