apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {ref: actor, name: actor, role: specialist}
spec: {command: [python, actor.py]}
