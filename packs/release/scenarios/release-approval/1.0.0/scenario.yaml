apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata:
  pack: release
  scenario: release-approval
  version: 1.0.0
  name: Release approval
  summary: Quality, security and operations each say whether a release may ship.
  tags: [release, quorum]
spec:
  inputs:
    schema:
      type: object
      properties:
        version: {type: string, minLength: 1, default: 4.12.0}
        failingTests: {type: integer, minimum: 0, default: 0}
        coveragePercent: {type: number, minimum: 0, maximum: 100, default: 87}
        scanned: {description: Whether the security scan has finished., type: boolean, default: true}
        criticalFindings: {type: integer, minimum: 0, default: 0}
        errorBudgetPercent: {description: What is left of it this month., type: number, minimum: 0, maximum: 100, default: 12}
        canRollBack: {type: boolean, default: true}
  launch:
    modeName: macp.mode.quorum.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.moot.release.two-of-three
    ttlMs: 300000
    maxSuspendMs: 600000
    initiatorParticipantId: release-manager
    actions: {positive: ship, negative: hold}
    participants:
      - {id: quality, role: quality, agentRef: quality-agent}
      - {id: security, role: security, agentRef: security-agent}
      - {id: operations, role: operations, agentRef: operations-agent}
      - {id: release-manager, role: coordinator, agentRef: coordinator}
    kickoffTemplate:
      - from: release-manager
        kind: request
        messageType: ApprovalRequest
        payload:
          request_id: release
          action: "Ship {{ inputs.version }} to production"
          details: {version: "{{ inputs.version }}"}
          required_approvals: 2 # the policy's threshold replaces it
  outputs:
    expectedDecisionKinds: [ship, hold]
