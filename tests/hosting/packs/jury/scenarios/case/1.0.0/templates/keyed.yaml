apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: jury/case@1.0.0, slug: keyed, name: keyed}
spec:
  overrides:
    execution: {idempotencyKey: "case-{{ inputs.number ?? 0 }}"}
