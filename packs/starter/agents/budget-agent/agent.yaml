apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: budget-agent
  name: Budget Agent
  role: finance
  description: Checks an expense against what is left of the budget.
  tags: [starter]
spec:
  framework: custom
  entrypoint: agent:assess
