apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: jury/case@1.0.0, slug: quitter, name: quitter}
spec:
  overrides:
    launch:
      participants:
        - {id: ann, role: juror, agentRef: juror}
        - {id: bob, role: juror, agentRef: quitter}
        - {id: chair, role: chair, agentRef: coordinator}
