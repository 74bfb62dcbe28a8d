apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata: {pack: jury, scenario: case, version: 1.0.0, name: A case}
spec:
  inputs:
    schema: {type: object}
  launch:
    modeName: macp.mode.decision.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.jury.veto
    ttlMs: 120000
    initiatorParticipantId: chair
    participants:
      - {id: ann, role: juror, agentRef: juror}
      - {id: bob, role: juror, agentRef: juror}
      - {id: "agent://cy", role: juror, agentRef: juror}
      - {id: chair, role: chair, agentRef: coordinator}
