apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: fraud-agent
  name: Fraud Agent
  role: fraud
  description: Looks for signs of fraud in a purchase, a loan application or a claim, as a LangGraph graph.
  tags: [fraud, langgraph, risk]
spec:
  framework: langgraph
  entrypoint: agent:build_graph
