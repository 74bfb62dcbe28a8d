apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata:
  slug: starter
  name: Starter
  description: A small decision by plain Python functions. It needs no framework.
  tags: [starter]
