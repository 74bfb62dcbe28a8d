apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: no-sources
  name: No sources
  description: The researcher searches, finds nothing and fails the task.
spec:
  defaults:
    topic: leap seconds
