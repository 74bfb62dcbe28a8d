policy_id: policy.moot.procurement.six-counters
mode: macp.mode.proposal.v1
schema_version: 3
description: All parties accept one offer, within six counter-offers.
rules:
  acceptance: {criterion: all_parties}
  counter_proposal: {max_rounds: 6}
  commitment: {authority: initiator_only}
