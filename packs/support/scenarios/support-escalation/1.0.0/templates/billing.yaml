apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: billing
  name: Billing
  description: The specialist takes a billing problem at once.
spec:
  defaults:
    area: billing
    severity: 3
    customersAffected: 1
    notes: The customer was charged twice for March.
