apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata:
  slug: support
  name: Support
  description: A ticket passed up from the help desk, in Handoff mode. It needs no framework.
  tags: [support, handoff]
