apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata: {slug: desk, name: Desk, owner: an extra key}
