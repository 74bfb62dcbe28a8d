apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: default
  name: Default
  description: A sound build ships, although operations would rather wait.
