apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {name: Crew, role: crew}
spec: {framework: crewai, entrypoint: 'agent:build'}
