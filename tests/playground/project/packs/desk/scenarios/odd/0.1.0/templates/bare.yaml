apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata: {slug: bare}
spec:
  overrides:
    launch:
      kickoffTemplate:
        - from: "agent://risk"
          to: [clerk]
          kind: proposal
          metadata: {priority: high}
        - {from: "agent://risk", to: [clerk], kind: context, messageType: Context, payload: {region: EU}}
        - {from: clerk, to: [], kind: request, payload: {goal: review}}
