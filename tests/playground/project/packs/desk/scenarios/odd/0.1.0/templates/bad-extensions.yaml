apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: bad-extensions}
spec:
  overrides:
    launch:
      extensions: {trace: {id: 1}}
