apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: estimator-agent
  name: Estimator Agent
  role: engineer
  description: Sizes a story by its own share of the work, then moves one card a round towards the median.
  tags: [planning]
spec:
  framework: custom
  entrypoint: agent:answer
