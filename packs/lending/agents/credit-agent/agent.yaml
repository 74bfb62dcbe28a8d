apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: credit-agent
  name: Credit Agent
  role: credit
  description: Reads the credit record, as a LangGraph graph that sends only borderline scores to the model.
  tags: [lending, langgraph]
spec:
  framework: langgraph
  entrypoint: agent:build_graph
