policy_id: policy.moot.procurement.one-counter
mode: macp.mode.proposal.v1
schema_version: 3
description: One counter-offer, to take or leave.
rules:
  acceptance: {criterion: counterparty}
  counter_proposal: {max_rounds: 1}
  rejection: {terminal_on_any_reject: true}
  commitment: {authority: initiator_only}
