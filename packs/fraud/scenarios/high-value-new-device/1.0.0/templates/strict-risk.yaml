apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: strict-risk
  name: Strict risk
  description: A riskier purchase, with less time to decide.
spec:
  defaults:
    deviceTrustScore: 0.06
    accountAgeDays: 4
    priorChargebacks: 2
  overrides:
    launch:
      ttlMs: 120000
