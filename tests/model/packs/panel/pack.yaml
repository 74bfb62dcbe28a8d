apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata: {slug: panel, name: Panel}
