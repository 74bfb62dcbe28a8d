apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: sdk-specialists}
spec:
  overrides:
    launch:
      policyVersion: policy.desk.majority
      initiatorParticipantId: coordinator
      participants:
        - {id: "yes", role: member, agentRef: "yes"}
        - {id: "no", role: member, agentRef: "no"}
        - {id: "clerk", role: member, agentRef: "clerk"}
        - {id: "coordinator", role: member, agentRef: "coordinator"}
