apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: not-covered
  name: Not covered
  description: A modest claim that is vetoed, because cover had not begun.
spec:
  defaults:
    claimAmount: 1870
    policyAge: 0
