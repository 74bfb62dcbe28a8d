apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: audit-agent
  name: Audit Agent
  role: audit
  description: Blocks a large expense that has no receipt.
  tags: [starter]
spec:
  framework: custom
  entrypoint: agent:assess
