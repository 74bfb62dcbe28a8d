apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: growth-agent
  name: Growth Agent
  role: growth
  description: Weighs what the customer is worth against what a yes could cost, as a LangChain chain.
  tags: [growth, langchain, revenue]
spec:
  framework: langchain
  entrypoint: agent:build_chain
