from crewai import Agent, Crew, Task

from moot_agent import Context, Rule, Scorecard, score

WARNING_SIGNS = Scorecard(
    [
        Rule("policyAge", lambda months: months < 4, 2, "the claim comes soon after the policy was bought"),
        Rule("priorClaims", lambda count: count == 2, 1, "there are two earlier claims"),
        Rule("priorClaims", lambda count: count > 2, 3, "there are {} earlier claims"),
        Rule("claimAmount", lambda amount: amount % 1_000 == 0, 1, "{:,} is a round figure"),
    ],
    clear="nothing suggests a staged or padded claim",
    reject_at=3,
)


def build_crew(ctx: Context) -> Crew:
    investigator = Agent(
        role="Claims investigator",
        goal="Tell honest claims from staged or padded ones",
        backstory="You know that most claimants are honest, and ask for evidence before you doubt one.",
        llm=ctx.model(script=score(ctx.inputs, WARNING_SIGNS)).crewai(),
    )
    task = Task(description="Investigate claim {claimId}.\n\n{brief}", expected_output="JSON", agent=investigator)
    return Crew(agents=[investigator], tasks=[task])
