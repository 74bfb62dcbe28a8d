apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: supermajority
  name: Supermajority
  description: Three quarters of the votes approve, so two out of three are not enough.
spec:
  overrides:
    launch:
      policyVersion: policy.moot.claims.supermajority
