apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: manager-agent
  name: Manager Agent
  role: manager
  description: Checks that an expense is usual for its category.
  tags: [starter]
spec:
  framework: custom
  entrypoint: agent:assess
