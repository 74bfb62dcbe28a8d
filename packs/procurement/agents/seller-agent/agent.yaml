apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: seller-agent
  name: Seller Agent
  role: seller
  description: Comes down from the list price by steps, and never below its floor.
  tags: [procurement]
spec:
  framework: custom
  entrypoint: agent:answer
