apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata: {pack: panel, scenario: review, version: 1.0.0, name: A review}
spec:
  inputs:
    schema: {type: object}
  launch:
    modeName: macp.mode.decision.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.panel.most
    ttlMs: 170000
    initiatorParticipantId: chair
    participants:
      - {id: ann, role: fraud analyst, agentRef: thinker}
      - {id: bob, role: growth analyst, agentRef: thinker}
      - {id: cy, role: compliance officer, agentRef: thinker}
      - {id: chair, role: chair, agentRef: coordinator}
    kickoffTemplate:
      - {from: chair, kind: proposal, messageType: Proposal, payload: {proposal_id: p1, option: Refund the order}}
