apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: suspend-demo
  name: Suspend demo
  description: The risk agent suspends the session once the votes are in, then resumes it and commits.
spec:
  defaults:
    customerId: C-SUSPEND-48213
  overrides:
    launch:
      maxSuspendMs: 15000 # RISK_DECIDER_SUSPEND_HOLD_MS above this lets the session expire
