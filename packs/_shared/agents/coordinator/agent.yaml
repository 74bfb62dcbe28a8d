apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: coordinator
  name: Coordinator
  role: coordinator
  description: Opens the session, waits for every vote and proposes the commitment.
  tags: [coordinator]
spec:
  coordinator: true
