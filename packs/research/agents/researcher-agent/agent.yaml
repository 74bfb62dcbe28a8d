apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: researcher-agent
  name: Researcher Agent
  role: researcher
  description: Searches a small archive of made-up incident reviews, and reports its progress.
  tags: [research]
spec:
  framework: custom
  entrypoint: agent:answer
