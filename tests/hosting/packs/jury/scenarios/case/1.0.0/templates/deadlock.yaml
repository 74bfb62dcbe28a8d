apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: jury/case@1.0.0, slug: deadlock, name: deadlock}
spec:
  overrides:
    launch: {policyVersion: policy.jury.deadlock}
