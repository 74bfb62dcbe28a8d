apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: jury/case@1.0.0, slug: hasty, name: hasty}
spec:
  overrides:
    launch: {ttlMs: 1500}
