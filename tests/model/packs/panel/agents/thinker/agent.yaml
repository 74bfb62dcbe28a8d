apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {ref: thinker, name: thinker, role: specialist}
spec: {framework: langchain, entrypoint: "agent:think"}
