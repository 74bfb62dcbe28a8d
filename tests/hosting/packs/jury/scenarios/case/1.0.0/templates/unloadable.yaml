apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: jury/case@1.0.0, slug: unloadable, name: unloadable}
spec:
  overrides:
    launch:
      participants:
        - {id: ann, role: juror, agentRef: juror}
        - {id: bob, role: juror, agentRef: unloadable}
        - {id: chair, role: chair, agentRef: coordinator}
