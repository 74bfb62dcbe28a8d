apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata: {slug: jury, name: Jury, description: Agents that do whatever a test's inputs tell them to.}
