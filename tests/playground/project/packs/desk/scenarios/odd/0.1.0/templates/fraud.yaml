apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: fraud}
spec:
  overrides:
    launch:
      initiatorParticipantId: risk-agent
      participants:
        - {id: "fraud-agent", role: member, agentRef: "fraud-agent"}
        - {id: "risk-agent", role: member, agentRef: "risk-agent"}
