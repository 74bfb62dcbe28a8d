apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: failing-tests
  name: Failing tests
  description: With quality against it too, the release is held.
spec:
  defaults:
    failingTests: 3
