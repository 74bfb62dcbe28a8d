apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: coverage-agent
  name: Coverage Agent
  role: coverage
  description: Blocks a claim that the policy does not cover.
  tags: [claims]
spec:
  framework: custom
  entrypoint: agent:assess
