apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: crew}
spec:
  overrides:
    launch:
      initiatorParticipantId: coordinator
      participants:
        - {id: "crew", role: member, agentRef: "crew"}
        - {id: "coordinator", role: member, agentRef: "coordinator"}
