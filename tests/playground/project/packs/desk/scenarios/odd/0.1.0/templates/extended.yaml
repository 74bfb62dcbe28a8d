apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: extended}
spec:
  overrides:
    launch:
      contextId: ctx-1
      maxSuspendMs: 0
      extensions: {trace: aGk=}
      agentExecution: deterministic
      policyVersion: ""
      policyHints: {type: none, own: key}
