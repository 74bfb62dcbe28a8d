apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata: {slug: drill, name: Drill, description: Light agents that say where they run and wait when told to.}
