policy_id: policy.jury.deadlock
mode: macp.mode.decision.v1
schema_version: 3
rules:
  voting: {algorithm: majority}
  objection_handling: {critical_severity_vetoes: true, veto_threshold: 1}
