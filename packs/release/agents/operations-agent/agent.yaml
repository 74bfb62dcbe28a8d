apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: operations-agent
  name: Operations Agent
  role: operations
  description: Approves a release that can be rolled back, while there is error budget.
  tags: [release]
spec:
  framework: custom
  entrypoint: agent:answer
