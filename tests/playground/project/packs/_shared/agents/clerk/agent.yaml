apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {name: Clerk, role: clerk}
spec: {entrypoint: 'agent:assess'}
