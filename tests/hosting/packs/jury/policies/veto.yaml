policy_id: policy.jury.veto
mode: macp.mode.decision.v1
schema_version: 3
rules:
  voting: {algorithm: majority}
  objection_handling: {critical_severity_vetoes: true, veto_threshold: 1, critical_objection_action: finalize_decline}
