apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: default
  name: Default
  description: An outage is not the specialist's field, and the engineer on call takes it.
