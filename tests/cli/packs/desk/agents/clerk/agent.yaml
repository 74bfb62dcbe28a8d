apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {ref: clerk, name: Clerk, role: reviewer}
spec: {framework: custom, entrypoint: "agent:assess"}
