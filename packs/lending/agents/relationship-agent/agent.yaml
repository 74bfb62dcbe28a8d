apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: relationship-agent
  name: Relationship Agent
  role: relationship
  description: Weighs the applicant's stability and history with the bank, as a LangChain chain.
  tags: [lending, langchain]
spec:
  framework: langchain
  entrypoint: agent:build_chain
