apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {ref: juror, name: juror, role: juror}
spec: {framework: custom, entrypoint: "agent:assess"}
