apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: text}
spec:
  overrides:
    launch:
      kickoffTemplate:
        - from: "agent://risk"
          to: [clerk]
          kind: proposal
          payloadEnvelope: {encoding: text, mediaType: text/plain, text: "Say {{ inputs.note }}"}
