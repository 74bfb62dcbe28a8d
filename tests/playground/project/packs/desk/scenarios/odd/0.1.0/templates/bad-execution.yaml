apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: bad-execution}
spec:
  overrides:
    launch:
      agentExecution: fast
