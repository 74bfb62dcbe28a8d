apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata:
  slug: fraud
  name: Fraud
  description: Whether to let a card payment through.
  tags: [fraud, payments]
