import json
import os
import time
from pathlib import Path

from crewai import Agent, Crew, Task
from crewai.utilities.paths import db_storage_path

from moot_agent import Assessment


def build(ctx):
    """Its model says what it was asked and where CrewAI keeps its data, once enough crews are at the meeting place."""

    def script(messages):
        if meeting := ctx.inputs.get("meeting"):
            Path(meeting["place"], ctx.run_id).touch()
            while len(os.listdir(meeting["place"])) < meeting["crews"]:
                time.sleep(0.05)
        return Assessment("APPROVE", reason=json.dumps({"asked": messages[-1].content, "storage": db_storage_path()}))

    reader = Agent(role="Reader", goal="Read notes", backstory="Careful", llm=ctx.model(script).crewai())
    return Crew(agents=[reader], tasks=[Task(description="Read <{note}>", expected_output="JSON", agent=reader)])
