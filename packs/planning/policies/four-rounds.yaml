policy_id: policy.moot.planning.four-rounds
mode: ext.multi_round.v1
schema_version: 3
description: The team has four rounds to agree.
rules:
  convergence: {max_rounds: 4}
  commitment: {authority: initiator_only}
