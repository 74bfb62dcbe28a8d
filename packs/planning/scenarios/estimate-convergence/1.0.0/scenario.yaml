apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata:
  pack: planning
  scenario: estimate-convergence
  version: 1.0.0
  name: Estimate convergence
  summary: Three engineers estimate a story unseen, then revise until they name the same points.
  tags: [planning, multi-round]
spec:
  inputs:
    schema:
      type: object
      properties:
        story: {type: string, minLength: 1, default: Let customers export their invoices}
        endpoints: {type: integer, minimum: 0, default: 4}
        screens: {type: integer, minimum: 0, default: 1}
        testCases: {type: integer, minimum: 0, default: 18}
  launch:
    modeName: ext.multi_round.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.moot.planning.four-rounds
    ttlMs: 300000
    maxSuspendMs: 600000
    initiatorParticipantId: facilitator
    actions: {positive: estimate, negative: reconsider}
    participants:
      - {id: backend, role: backend, agentRef: estimator-agent, metadata: {counts: endpoints, pointsEach: 2}}
      - {id: frontend, role: frontend, agentRef: estimator-agent, metadata: {counts: screens, pointsEach: 3}}
      - {id: testing, role: testing, agentRef: estimator-agent, metadata: {counts: testCases, pointsEach: 0.25}}
      - {id: facilitator, role: coordinator, agentRef: coordinator}
  outputs:
    expectedDecisionKinds: [estimate, undecided]
