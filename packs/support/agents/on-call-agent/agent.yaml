apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: on-call-agent
  name: On Call Agent
  role: engineer
  description: Takes tickets that are severe or that affect many customers.
  tags: [support]
spec:
  framework: custom
  entrypoint: agent:answer
