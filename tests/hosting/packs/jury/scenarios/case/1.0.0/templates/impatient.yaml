apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: jury/case@1.0.0, slug: impatient, name: impatient}
spec:
  overrides:
    launch: {maxSuspendMs: 300}
