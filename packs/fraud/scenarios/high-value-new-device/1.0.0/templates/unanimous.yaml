apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: unanimous
  name: Unanimous
  description: One vote against declines the purchase.
spec:
  overrides:
    launch:
      policyVersion: policy.moot.fraud.unanimous
