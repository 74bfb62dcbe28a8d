"""Weighs how settled the applicant is, and how well the bank knows them."""

from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable

from moot_agent import Context, Rule, Scorecard, score

STANDING = Scorecard(
    [
        Rule("isExistingCustomer", bool, -1, "we know the applicant's account history"),
        Rule("isExistingCustomer", lambda known: not known, 1, "the applicant is new to the bank"),
        Rule("employmentYears", lambda years: years >= 5, -1, "{} years in work show a steady income"),
        Rule("employmentYears", lambda years: years < 2, 2, "they have been in work for under two years"),
        Rule("priorDefaults", lambda count: count > 0, 2, "they have defaulted before"),
    ],
    clear="the applicant looks settled",
    reject_at=2,
)


def build_chain(ctx: Context) -> Runnable:
    role = "You manage the bank's relationship with this applicant. Judge how settled they are."
    prompt = ChatPromptTemplate([("system", role), ("user", "{brief}")])
    return prompt | ctx.model(script=score(ctx.inputs, STANDING)).langchain()
