apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: default
  name: Default
  description: A VIP on an unfamiliar device splits the specialists two to one.
