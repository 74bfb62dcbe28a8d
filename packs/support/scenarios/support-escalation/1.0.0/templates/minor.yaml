apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: minor
  name: Minor
  description: Both decline a small matter, which stays with the help desk.
spec:
  defaults:
    severity: 4
    customersAffected: 1
    notes: The customer asks how to page through results.
