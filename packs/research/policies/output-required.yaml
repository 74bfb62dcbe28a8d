policy_id: policy.moot.research.output-required
mode: macp.mode.task.v1
schema_version: 3
description: A task counts as done only with an output.
rules:
  completion: {require_output: true}
  assignment: {allow_reassignment_on_reject: false}
  commitment: {authority: initiator_only}
