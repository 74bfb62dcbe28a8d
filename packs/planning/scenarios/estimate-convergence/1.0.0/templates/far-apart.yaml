apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: far-apart
  name: Far apart
  description: The estimates lie too far apart to meet in four rounds, so the run is undecided.
spec:
  defaults:
    story: Move billing to a new ledger
    endpoints: 40
    screens: 0
