policy_id: policy.moot.support.explicit-acceptance
mode: macp.mode.handoff.v1
schema_version: 3
description: A ticket changes hands only when someone says yes.
rules:
  acceptance: {implicit_accept_timeout_ms: 0}
  commitment: {authority: initiator_only}
