apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: sdk-initiator}
spec:
  overrides:
    launch:
      policyVersion: policy.desk.majority
      initiatorParticipantId: chair
      participants:
        - {id: "yes", role: member, agentRef: "yes"}
        - {id: "clerk", role: member, agentRef: "clerk"}
        - {id: "chair", role: member, agentRef: "chair"}
      kickoffTemplate:
        - {from: chair, kind: proposal, payload: {proposal_id: p1, option: ship}}
