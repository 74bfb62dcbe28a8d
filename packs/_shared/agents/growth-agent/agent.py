"""Speaks for the customer relationship: says yes unless the likely loss outweighs it."""

from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable

from moot_agent import Context, Rule, Scorecard, score

LOAN = Scorecard(
    [
        Rule("isExistingCustomer", bool, -1, "the applicant already banks with us"),
        Rule("creditScore", lambda points: points >= 740, -1, "a credit score of {} will draw rival offers"),
        Rule("creditScore", lambda points: points < 580, 2, "a credit score of {} makes a loss likely"),
        Rule("debtToIncomeRatio", lambda ratio: ratio > 0.45, 2, "debt already takes {:.0%} of income"),
        Rule("loanAmount", lambda amount: amount >= 250_000, 1, "{:,} is a lot to have at stake"),
    ],
    clear="the loan should earn its keep",
    reject_at=2,
)
CLAIM = Scorecard(
    [
        Rule("isHighValuePolicy", bool, -2, "the policy is one we want renewed"),
        Rule("policyAge", lambda months: months >= 24, -1, "the customer has been with us for {} months"),
        Rule("priorClaims", lambda count: count >= 3, 2, "{} earlier claims make the account a loss"),
        Rule("claimAmount", lambda amount: amount >= 25_000, 2, "{:,} is more than the account will earn"),
    ],
    clear="prompt payment keeps the customer",
    reject_at=2,
)
PURCHASE = Scorecard(
    [
        Rule("isVipCustomer", bool, -2, "a VIP customer is worth keeping"),
        Rule("accountAgeDays", lambda days: days >= 365, -1, "the customer has been with us for over a year"),
        Rule("accountAgeDays", lambda days: days < 7, 1, "there is hardly a relationship to protect"),
        Rule("priorChargebacks", lambda count: count >= 2, 2, "{} chargebacks have eaten the margin"),
        Rule("transactionAmount", lambda amount: amount >= 10_000, 1, "{:,} is a lot to lose"),
    ],
    clear="a refusal would cost a sale and perhaps the customer",
    reject_at=2,
)

PROMPT = ChatPromptTemplate(
    [
        ("system", "You look after revenue and customer loyalty. Weigh them against the likely loss."),
        ("user", "{brief}"),
    ]
)


def build_chain(ctx: Context) -> Runnable:
    model = ctx.model(script=score(ctx.inputs, LOAN, CLAIM, PURCHASE))
    return PROMPT | model.langchain() | StrOutputParser()
