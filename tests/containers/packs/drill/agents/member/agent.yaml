apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {ref: member, name: member, role: member}
spec: {framework: custom, entrypoint: "agent:assess"}
