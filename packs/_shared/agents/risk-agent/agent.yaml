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
  env:
    MOOT_SUSPEND_DEMO_INPUT: customerId # where it contains "suspend", the session is held before the commitment
