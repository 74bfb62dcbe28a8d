apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: investigator-agent
  name: Investigator Agent
  role: investigator
  description: Looks for the marks of a staged or padded claim, as a CrewAI crew.
  tags: [claims, crewai]
spec:
  framework: crewai
  entrypoint: agent:build_crew
