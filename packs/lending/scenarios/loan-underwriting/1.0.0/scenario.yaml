apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata:
  pack: lending
  scenario: loan-underwriting
  version: 1.0.0
  name: Personal loan underwriting
  summary: Credit, affordability and relationship agents underwrite a personal loan.
  tags: [lending, langgraph, langchain]
spec:
  inputs:
    schema:
      type: object
      properties:
        applicantId: {type: string, minLength: 1, default: A-7730}
        loanAmount: {type: number, exclusiveMinimum: 0, default: 18000}
        termMonths: {type: integer, minimum: 6, maximum: 120, default: 48}
        annualIncome: {type: number, exclusiveMinimum: 0, default: 56000}
        creditScore: {type: integer, minimum: 300, maximum: 850, default: 702}
        debtToIncomeRatio:
          description: The share of income that goes to debts before this loan.
          type: number
          minimum: 0
          maximum: 1
          default: 0.36
        employmentYears: {type: number, minimum: 0, default: 4}
        isExistingCustomer: {type: boolean, default: true}
        priorDefaults: {type: integer, minimum: 0, default: 0}
      required: [loanAmount, termMonths, annualIncome, creditScore, debtToIncomeRatio, priorDefaults]
  launch:
    modeName: macp.mode.decision.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.moot.lending.two-thirds-veto
    ttlMs: 300000
    initiatorParticipantId: coordinator
    participants:
      - {id: credit, role: credit, agentRef: credit-agent}
      - {id: affordability, role: affordability, agentRef: affordability-agent}
      - {id: relationship, role: relationship, agentRef: relationship-agent}
      - {id: coordinator, role: coordinator, agentRef: coordinator}
    kickoffTemplate:
      - from: coordinator
        kind: proposal
        messageType: Proposal
        payload:
          proposal_id: "loan-{{ inputs.applicantId }}"
          option: Grant the loan
          rationale: "Applicant {{ inputs.applicantId }} asks for {{ inputs.loanAmount }} over {{ inputs.termMonths }} months."
  outputs:
    expectedDecisionKinds: [approve, decline]
