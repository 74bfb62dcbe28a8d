apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: growth}
spec:
  overrides:
    launch:
      initiatorParticipantId: risk-agent
      participants:
        - {id: "growth-agent", role: member, agentRef: "growth-agent"}
        - {id: "risk-agent", role: member, agentRef: "risk-agent"}
