apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata:
  pack: claims
  scenario: auto-claim-review
  version: 1.0.0
  name: Motor claim review
  summary: Coverage, an adjuster and an investigator decide whether to pay a claim.
  tags: [claims, crewai]
spec:
  inputs:
    schema:
      type: object
      properties:
        claimId: {type: string, minLength: 1, default: M-5162}
        claimAmount: {type: number, exclusiveMinimum: 0, default: 10450}
        policyAge: {description: In months., type: integer, minimum: 0, default: 31}
        priorClaims: {type: integer, minimum: 0, default: 0}
        isHighValuePolicy: {type: boolean, default: false}
        incidentSeverity: {type: string, enum: [minor, moderate, severe], default: moderate}
      required: [claimAmount, policyAge, priorClaims, isHighValuePolicy, incidentSeverity]
  launch:
    modeName: macp.mode.decision.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.moot.claims.majority-veto
    ttlMs: 300000
    initiatorParticipantId: coordinator
    participants:
      - {id: coverage, role: coverage, agentRef: coverage-agent}
      - {id: adjuster, role: adjuster, agentRef: adjuster-agent}
      - {id: investigator, role: investigator, agentRef: investigator-agent}
      - {id: coordinator, role: coordinator, agentRef: coordinator}
    kickoffTemplate:
      - from: coordinator
        kind: proposal
        messageType: Proposal
        payload:
          proposal_id: "claim-{{ inputs.claimId }}"
          option: Pay the claim
          rationale: "Claim {{ inputs.claimId }} is for {{ inputs.claimAmount }}, after {{ inputs.incidentSeverity }} damage."
  outputs:
    expectedDecisionKinds: [approve, decline]
