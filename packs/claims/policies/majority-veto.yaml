policy_id: policy.moot.claims.majority-veto
mode: macp.mode.decision.v1
schema_version: 3
description: A majority approves, unless one handler blocks.
rules:
  voting:
    algorithm: majority
    threshold: 0.5
    quorum: {type: count, value: 3}
  objection_handling:
    critical_severity_vetoes: true
    veto_threshold: 1
    critical_objection_action: finalize_decline # without it, a veto would forbid declining too
  commitment:
    authority: initiator_only
    require_vote_quorum: true
