apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {ref: unloadable, name: unloadable, role: juror}
spec: {framework: custom, entrypoint: "agent:assess"}
