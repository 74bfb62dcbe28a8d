apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {ref: tyrant, name: tyrant, role: chair}
spec: {command: [python, tyrant.py]}
