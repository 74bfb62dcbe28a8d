apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: buyer-agent
  name: Buyer Agent
  role: buyer
  description: Bids low, comes up by steps, and never above its ceiling.
  tags: [procurement]
spec:
  framework: custom
  entrypoint: agent:answer
