apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: default
  name: Default
  description: Three reviews bear on the topic, and their lessons are delivered.
