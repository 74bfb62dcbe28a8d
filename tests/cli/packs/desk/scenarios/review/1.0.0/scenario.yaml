apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata: {name: Desk review}
spec:
  inputs:
    schema:
      type: object
      properties:
        amount: {type: number, minimum: 0, default: 10}
        code: {type: string, default: A}
        says: {type: string, default: within the limit}
        behaviour: {enum: [judge, hang, crash], default: judge}
  launch:
    modeName: macp.mode.decision.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.desk.majority
    ttlMs: 120000
    participants:
      - {id: chair, role: coordinator, agentRef: coordinator}
      - {id: clerk, role: reviewer, agentRef: clerk}
    kickoffTemplate:
      - from: chair
        messageType: Proposal
        payload: {proposal_id: review, option: pay, rationale: Pay the invoice}
