apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: tight-budget
  name: Tight budget
  description: The buyer cannot reach the lowest price that the seller takes.
spec:
  defaults:
    buyerCeiling: 3900
