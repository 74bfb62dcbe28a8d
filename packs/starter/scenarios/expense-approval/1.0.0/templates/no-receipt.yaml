apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: no-receipt
  name: No receipt
  description: Two reviewers approve, and audit's veto declines it.
spec:
  defaults:
    hasReceipt: false
    amount: 310
