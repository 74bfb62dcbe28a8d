apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata:
  slug: planning
  name: Planning
  description: Planning poker, in the multi-round extension mode. It needs no framework.
  tags: [planning, multi-round]
