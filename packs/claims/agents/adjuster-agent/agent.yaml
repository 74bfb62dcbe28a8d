apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: adjuster-agent
  name: Adjuster Agent
  role: adjuster
  description: Compares the amount claimed with what such damage usually costs.
  tags: [claims]
spec:
  framework: custom
  entrypoint: agent:assess
