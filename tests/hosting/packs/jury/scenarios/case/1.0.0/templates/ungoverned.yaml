apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: jury/case@1.0.0, slug: ungoverned, name: ungoverned}
spec:
  overrides:
    launch: {policyVersion: policy.default}
