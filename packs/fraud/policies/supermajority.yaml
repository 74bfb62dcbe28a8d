policy_id: policy.moot.fraud.supermajority
mode: macp.mode.decision.v1
schema_version: 3
description: Three quarters of the votes approve. A block counts as one vote against.
rules:
  voting:
    algorithm: supermajority
    threshold: 0.75
    quorum: {type: count, value: 3}
  commitment:
    authority: initiator_only
    require_vote_quorum: true
