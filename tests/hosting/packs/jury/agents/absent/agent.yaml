apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {ref: absent, name: absent, role: juror}
spec: {command: [no-such-interpreter, agent.py]}
