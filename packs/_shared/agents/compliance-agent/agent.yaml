apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: compliance-agent
  name: Compliance Agent
  role: compliance
  description: Holds the case to the house rules and blocks what breaks them, as a CrewAI crew.
  tags: [compliance, crewai, policy]
spec:
  framework: crewai
  entrypoint: agent:build_crew
