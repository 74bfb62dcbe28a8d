apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: security-agent
  name: Security Agent
  role: security
  description: Approves a build that was scanned and has no critical finding.
  tags: [release]
spec:
  framework: custom
  entrypoint: agent:answer
