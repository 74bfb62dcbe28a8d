apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata: {name: Odd, deprecated: true, tags: []}
spec:
  inputs:
    schema:
      type: object
      properties:
        note: {type: string, default: hello}
        count: {type: integer, default: 7}
  launch:
    modeName: macp.mode.decision.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    ttlMs: 90000
    participants: !include ../../../../_shared/participants/pair.yaml
