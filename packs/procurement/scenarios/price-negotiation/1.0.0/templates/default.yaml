apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: default
  name: Default
  description: The two limits overlap, and the parties meet between them.
