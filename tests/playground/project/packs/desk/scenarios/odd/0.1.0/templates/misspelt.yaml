apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: misspelt}
spec:
  overrides:
    launch:
      kickoffTemplate:
        - from: "agent://risk"
          to: [clerk]
          kind: proposal
          messageType: Proposl
