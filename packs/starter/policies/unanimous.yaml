policy_id: policy.moot.starter.unanimous
mode: macp.mode.decision.v1
schema_version: 3
description: Everyone approves.
rules:
  voting:
    algorithm: unanimous
    quorum: {type: percentage, value: 100}
  objection_handling:
    critical_severity_vetoes: true
    veto_threshold: 1
    critical_objection_action: finalize_decline # without it, a veto would forbid declining too
  commitment:
    authority: initiator_only
    require_vote_quorum: true
