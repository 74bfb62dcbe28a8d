apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: compliance}
spec:
  overrides:
    launch:
      initiatorParticipantId: risk-agent
      participants:
        - {id: "compliance-agent", role: member, agentRef: "compliance-agent"}
        - {id: "risk-agent", role: member, agentRef: "risk-agent"}
