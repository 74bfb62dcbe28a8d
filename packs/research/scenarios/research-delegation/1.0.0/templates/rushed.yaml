apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: rushed
  name: Rushed
  description: The researcher declines a task that there is no time for.
spec:
  defaults:
    hoursAllowed: 1
