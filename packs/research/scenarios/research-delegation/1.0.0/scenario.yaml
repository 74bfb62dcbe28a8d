apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata:
  pack: research
  scenario: research-delegation
  version: 1.0.0
  name: Research delegation
  summary: A lead asks a researcher what past incident reviews say about a topic.
  tags: [research, task]
spec:
  inputs:
    schema:
      type: object
      properties:
        topic: {type: string, minLength: 1, default: certificate expiry}
        leastSources: {description: How many reviews an answer has to rest on., type: integer, minimum: 1, default: 2}
        hoursAllowed: {type: number, exclusiveMinimum: 0, default: 8}
  launch:
    modeName: macp.mode.task.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    policyVersion: policy.moot.research.output-required
    ttlMs: 300000
    maxSuspendMs: 600000
    initiatorParticipantId: lead
    actions: {positive: deliver, negative: drop}
    participants:
      - {id: lead, role: coordinator, agentRef: coordinator}
      - {id: researcher, role: researcher, agentRef: researcher-agent}
    kickoffTemplate:
      - from: lead
        kind: request
        messageType: TaskRequest
        payload:
          task_id: research
          title: "Lessons on {{ inputs.topic }}"
          instructions: Search the incident reviews, and report each lesson with its source.
          requested_assignee: researcher
          input: {topic: "{{ inputs.topic }}", leastSources: "{{ inputs.leastSources }}"}
  outputs:
    expectedDecisionKinds: [deliver, drop]
