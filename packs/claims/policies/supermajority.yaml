policy_id: policy.moot.claims.supermajority
mode: macp.mode.decision.v1
schema_version: 3
description: Three quarters of the votes approve, unless one handler blocks.
rules:
  voting:
    algorithm: supermajority
    threshold: 0.75
    quorum: {type: count, value: 3}
  objection_handling:
    critical_severity_vetoes: true
    veto_threshold: 1
    critical_objection_action: finalize_decline # without it, a veto would forbid declining too
  commitment:
    authority: initiator_only
    require_vote_quorum: true
