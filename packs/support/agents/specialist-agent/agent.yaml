apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: specialist-agent
  name: Specialist Agent
  role: specialist
  description: Takes tickets in its own areas, if they come with notes.
  tags: [support]
spec:
  framework: custom
  entrypoint: agent:answer
