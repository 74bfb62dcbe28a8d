apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: panel/review@1.0.0, slug: scripted, name: scripted}
spec:
  overrides:
    launch: {agentExecution: deterministic}
