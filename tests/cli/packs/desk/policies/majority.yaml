policy_id: policy.desk.majority
mode: macp.mode.decision.v1
schema_version: 3
rules:
  voting: {algorithm: majority, threshold: 0.5}
