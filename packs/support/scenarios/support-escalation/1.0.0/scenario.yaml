apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata:
  pack: support
  scenario: support-escalation
  version: 1.0.0
  name: Support escalation
  summary: The help desk offers a ticket to a specialist, and then to the engineer on call.
  tags: [support, handoff]
spec:
  inputs:
    schema:
      type: object
      properties:
        ticket: {type: string, minLength: 1, default: T-5521}
        area: {type: string, enum: [billing, accounts, api, other], default: api}
        severity: {description: "From 1, an outage, to 4, a question.", type: integer, minimum: 1, maximum: 4, default: 1}
        customersAffected: {type: integer, minimum: 1, default: 35}
        notes: {type: string, default: Webhooks have failed since the morning. A new signing key did not help.}
  launch:
    modeName: macp.mode.handoff.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.moot.support.explicit-acceptance
    ttlMs: 300000
    maxSuspendMs: 600000
    initiatorParticipantId: help-desk
    actions: {positive: escalate, negative: keep}
    participants:
      - {id: help-desk, role: coordinator, agentRef: coordinator}
      - {id: specialist, role: specialist, agentRef: specialist-agent, metadata: {areas: [billing, accounts]}}
      - {id: on-call, role: engineer, agentRef: on-call-agent}
    kickoffTemplate:
      - from: help-desk
        kind: request
        messageType: HandoffOffer
        payload:
          handoff_id: ticket
          target_participant: specialist
          scope: "Ticket {{ inputs.ticket }}"
          reason: The help desk cannot solve it.
      - from: help-desk
        kind: context
        messageType: HandoffContext
        payload:
          handoff_id: ticket
          content_type: text/plain
          context: "{{ inputs.notes }}"
  outputs:
    expectedDecisionKinds: [escalate, keep]
