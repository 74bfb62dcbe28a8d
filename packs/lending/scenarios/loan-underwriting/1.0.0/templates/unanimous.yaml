apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: unanimous
  name: Unanimous
  description: One vote against declines the loan.
spec:
  overrides:
    launch:
      policyVersion: policy.moot.lending.unanimous
