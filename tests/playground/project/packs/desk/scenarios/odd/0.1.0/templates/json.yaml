apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: json}
spec:
  overrides:
    launch:
      kickoffTemplate:
        - from: "agent://risk"
          to: [clerk]
          kind: proposal
          payloadEnvelope:
            encoding: json
            json: {proposalId: "{{ inputs.count }}", title: Buy, case: {notes: ["{{ inputs.note }}", "<{{ inputs.note }}>"]}}
