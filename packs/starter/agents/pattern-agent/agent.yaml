apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: pattern-agent
  name: Pattern Agent
  role: audit
  description: Looks for amounts that seem made up. It is written in JavaScript, and needs Node 18 or newer.
  tags: [starter, node]
spec:
  assessor: [node, assess.mjs]
