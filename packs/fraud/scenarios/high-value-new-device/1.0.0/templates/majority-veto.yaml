apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: majority-veto
  name: Majority with veto
  description: A majority approves, unless one specialist blocks.
spec:
  overrides:
    launch:
      policyVersion: policy.moot.fraud.majority-veto
