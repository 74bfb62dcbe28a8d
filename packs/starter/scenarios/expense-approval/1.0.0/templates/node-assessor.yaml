apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: node-assessor
  name: Node assessor
  description: A fourth reviewer, written in JavaScript, joins the others. It needs Node.
spec:
  overrides:
    launch:
      participants:
        - {id: budget, role: finance, agentRef: budget-agent}
        - {id: manager, role: manager, agentRef: manager-agent}
        - {id: audit, role: audit, agentRef: audit-agent}
        - {id: pattern, role: audit, agentRef: pattern-agent}
        - {id: coordinator, role: coordinator, agentRef: coordinator}
