policy_id: policy.moot.release.all-three
mode: macp.mode.quorum.v1
schema_version: 3
description: Every approver has to sign.
rules:
  threshold: {type: n_of_m, value: 3}
  abstention: {interpretation: implicit_reject}
  commitment: {authority: initiator_only}
