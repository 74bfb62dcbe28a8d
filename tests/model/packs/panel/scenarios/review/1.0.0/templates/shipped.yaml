apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {scenarioVersion: panel/review@1.0.0, slug: shipped, name: shipped}
spec:
  defaults: {transactionAmount: 20, deviceTrustScore: 0.9, accountAgeDays: 900, isVipCustomer: true, priorChargebacks: 0}
  overrides:
    launch:
      participants:
        - {id: ann, role: fraud, agentRef: fraud-agent}
        - {id: bob, role: growth, agentRef: growth-agent}
        - {id: cy, role: compliance, agentRef: compliance-agent}
        - {id: chair, role: chair, agentRef: coordinator}
