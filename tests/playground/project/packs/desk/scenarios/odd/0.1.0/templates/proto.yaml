apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: proto}
spec:
  overrides:
    launch:
      kickoffTemplate:
        - from: "agent://risk"
          to: [clerk]
          kind: proposal
          payloadEnvelope:
            encoding: proto
            proto: {typeName: macp.modes.decision.v1.ProposalPayload, value: {proposal_id: "{{ inputs.note }}-review"}}
