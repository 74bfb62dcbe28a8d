policy_id: policy.panel.most
mode: macp.mode.decision.v1
schema_version: 3
rules:
  voting: {algorithm: majority}
