apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata:
  pack: starter
  scenario: expense-approval
  version: 1.0.0
  name: Expense approval
  summary: Finance, a manager and audit decide whether to repay an expense.
  tags: [starter]
spec:
  inputs:
    schema:
      type: object
      properties:
        employee: {type: string, minLength: 1, default: E-207}
        amount: {type: number, exclusiveMinimum: 0, default: 940}
        category: {type: string, enum: [meals, software, travel, equipment, other], default: travel}
        hasReceipt: {type: boolean, default: true}
        budgetRemaining: {type: number, minimum: 0, default: 5000}
      required: [amount, category, hasReceipt, budgetRemaining]
  launch:
    modeName: macp.mode.decision.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.moot.starter.majority-veto
    ttlMs: 300000
    initiatorParticipantId: coordinator
    participants:
      - {id: budget, role: finance, agentRef: budget-agent}
      - {id: manager, role: manager, agentRef: manager-agent}
      - {id: audit, role: audit, agentRef: audit-agent}
      - {id: coordinator, role: coordinator, agentRef: coordinator}
    kickoffTemplate:
      - from: coordinator
        kind: proposal
        messageType: Proposal
        payload:
          proposal_id: expense
          option: Repay the expense
          rationale: "Employee {{ inputs.employee }} spent {{ inputs.amount }} on {{ inputs.category }}."
  outputs:
    expectedDecisionKinds: [approve, decline]
