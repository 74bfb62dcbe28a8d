policy_id: policy.moot.planning.four-rounds
mode: ext.multi_round.v1
schema_version: 3
description: The team has four rounds to agree.
rules:
  _convergence: {max_rounds: 4} # the agents keep this rule; the underscore has the runtime pass over it
  commitment: {authority: initiator_only}
