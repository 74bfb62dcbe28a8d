policy_id: policy.moot.lending.unanimous
mode: macp.mode.decision.v1
schema_version: 3
description: Everyone approves, and at least one underwriter is 70% sure.
rules:
  voting:
    algorithm: unanimous
    quorum: {type: percentage, value: 100}
  objection_handling:
    critical_severity_vetoes: true
    veto_threshold: 1
    critical_objection_action: finalize_decline # without it, a veto would forbid declining too
  evaluation:
    required_before_voting: true
    minimum_confidence: 0.7
  commitment:
    authority: initiator_only
    require_vote_quorum: true
