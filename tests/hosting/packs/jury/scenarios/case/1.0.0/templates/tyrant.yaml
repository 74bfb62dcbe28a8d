apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: jury/case@1.0.0, slug: tyrant, name: tyrant}
spec:
  overrides:
    launch:
      policyVersion: policy.default
      participants:
        - {id: ann, role: juror, agentRef: juror}
        - {id: chair, role: chair, agentRef: tyrant}
