policy_id: policy.moot.release.two-of-three
mode: macp.mode.quorum.v1
schema_version: 3
description: Any two of the three approvers ship a release.
rules:
  threshold: {type: n_of_m, value: 2}
  commitment: {authority: initiator_only}
