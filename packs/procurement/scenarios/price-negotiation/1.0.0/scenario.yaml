apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata:
  pack: procurement
  scenario: price-negotiation
  version: 1.0.0
  name: Price negotiation
  summary: A seller and a buyer trade offers on a unit price, each within a limit of its own.
  tags: [procurement, proposal]
spec:
  inputs:
    schema:
      type: object
      properties:
        item: {type: string, minLength: 1, default: rack server}
        quantity: {type: integer, minimum: 1, default: 40}
        listPrice: {type: number, exclusiveMinimum: 0, default: 5200}
        sellerFloor: {description: The lowest unit price that the seller takes., type: number, exclusiveMinimum: 0, default: 4300}
        buyerCeiling: {description: The highest that the buyer pays., type: number, exclusiveMinimum: 0, default: 4700}
  launch:
    modeName: macp.mode.proposal.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.moot.procurement.six-counters
    ttlMs: 300000
    maxSuspendMs: 600000
    initiatorParticipantId: broker
    actions: {positive: deal, negative: no-deal}
    participants:
      - {id: seller, role: seller, agentRef: seller-agent}
      - {id: buyer, role: buyer, agentRef: buyer-agent}
      - {id: broker, role: coordinator, agentRef: coordinator}
    kickoffTemplate:
      - from: seller
        kind: proposal
        messageType: Proposal
        payload:
          proposal_id: offer-1
          title: "{{ inputs.quantity }} x {{ inputs.item }}"
          summary: the list price
          details: {unitPrice: "{{ inputs.listPrice }}"}
  outputs:
    expectedDecisionKinds: [deal, no-deal]
