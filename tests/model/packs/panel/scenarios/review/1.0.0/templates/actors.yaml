apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: panel/review@1.0.0, slug: actors, name: actors}
spec:
  overrides:
    launch:
      participants:
        - {id: ann, role: analyst, agentRef: actor}
        - {id: bob, role: analyst, agentRef: thinker}
        - {id: cy, role: analyst, agentRef: thinker}
        - {id: chair, role: chair, agentRef: actor}
