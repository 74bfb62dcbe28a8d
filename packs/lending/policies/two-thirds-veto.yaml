policy_id: policy.moot.lending.two-thirds-veto
mode: macp.mode.decision.v1
schema_version: 3
description: Two thirds of the votes approve, unless one underwriter blocks.
rules:
  voting:
    algorithm: supermajority
    threshold: 0.66 # 0.67 would fail two votes out of three
    quorum: {type: count, value: 3}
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
