apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: risk-agent
  name: Risk Agent
  role: risk
  description: Chairs a risk decision, and puts the specialists' verdict to the runtime as a commitment.
  tags: [risk, coordinator, decision]
spec:
  coordinator: true
