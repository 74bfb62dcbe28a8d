apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata:
  pack: fraud
  scenario: high-value-new-device
  version: 1.0.0
  name: Large purchase from a new device
  summary: Fraud, growth and compliance each judge a purchase, and risk commits to what the policy allows.
  tags: [fraud, langgraph, langchain, crewai]
spec:
  inputs:
    schema:
      type: object
      properties:
        customerId: {type: string, minLength: 1, default: C-48213}
        transactionAmount: {type: number, exclusiveMinimum: 0, default: 3150}
        deviceTrustScore:
          description: From 0, never seen before, to 1, the customer's usual device.
          type: number
          minimum: 0
          maximum: 1
          default: 0.22
        accountAgeDays: {type: integer, minimum: 0, default: 19}
        isVipCustomer: {type: boolean, default: true}
        priorChargebacks: {type: integer, minimum: 0, default: 1}
      required: [transactionAmount, deviceTrustScore, accountAgeDays, isVipCustomer, priorChargebacks]
  launch:
    modeName: macp.mode.decision.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.moot.fraud.majority-veto
    ttlMs: 300000
    initiatorParticipantId: risk-agent
    participants:
      - {id: fraud-agent, role: fraud, agentRef: fraud-agent}
      - {id: growth-agent, role: growth, agentRef: growth-agent}
      - {id: compliance-agent, role: compliance, agentRef: compliance-agent}
      - {id: risk-agent, role: risk, agentRef: risk-agent}
    kickoffTemplate:
      - from: risk-agent
        kind: proposal
        messageType: Proposal
        payload:
          proposal_id: "purchase-{{ inputs.customerId }}"
          option: Let the purchase through
          rationale: "Customer {{ inputs.customerId }} wants to pay {{ inputs.transactionAmount }}."
  outputs:
    expectedDecisionKinds: [approve, decline]
