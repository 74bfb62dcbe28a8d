apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: suspicious
  name: Suspicious
  description: A round sum on a new policy, from a frequent claimant.
spec:
  defaults:
    claimAmount: 14000
    policyAge: 2
    priorClaims: 3
