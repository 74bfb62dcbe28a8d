apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata:
  slug: lending
  name: Lending
  description: Whether to grant a personal loan.
  tags: [lending, credit]
