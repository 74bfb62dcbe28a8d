apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata:
  ref: affordability-agent
  name: Affordability Agent
  role: affordability
  description: Works out whether the applicant can carry the repayments, and blocks a loan that they cannot.
  tags: [lending]
spec:
  framework: custom
  entrypoint: agent:assess
