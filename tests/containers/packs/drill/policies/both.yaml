policy_id: policy.drill.both
mode: macp.mode.decision.v1
schema_version: 3
rules:
  voting:
    algorithm: majority
    quorum: {type: count, value: 2}
  commitment: {require_vote_quorum: true}
