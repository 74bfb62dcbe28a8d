apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata:
  slug: claims
  name: Claims
  description: Whether to pay a motor insurance claim.
  tags: [claims, insurance]
