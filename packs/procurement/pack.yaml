apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata:
  slug: procurement
  name: Procurement
  description: A buyer and a seller settle a price, in Proposal mode. It needs no framework.
  tags: [procurement, proposal]
