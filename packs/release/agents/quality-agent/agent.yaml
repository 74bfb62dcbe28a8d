apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: quality-agent
  name: Quality Agent
  role: quality
  description: Approves a build whose tests pass and cover enough.
  tags: [release]
spec:
  framework: custom
  entrypoint: agent:answer
