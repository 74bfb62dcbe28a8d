apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata: {pack: drill, scenario: vote, version: 1.0.0, name: A vote}
spec:
  inputs:
    schema: {type: object}
  launch:
    modeName: macp.mode.decision.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.drill.both
    ttlMs: 600000
    initiatorParticipantId: chair
    participants:
      - {id: ann, role: member, agentRef: member}
      - {id: bob, role: member, agentRef: member}
      - {id: chair, role: chair, agentRef: coordinator}
