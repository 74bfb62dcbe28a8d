apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: showcase
  name: Showcase
  description: The default case, always on the scripted model, so that it ends the same way every time.
spec:
  overrides:
    launch:
      agentExecution: deterministic
