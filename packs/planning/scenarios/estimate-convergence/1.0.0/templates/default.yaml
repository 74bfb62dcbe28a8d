apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: default
  name: Default
  description: The first estimates lie close, and meet in the middle.
