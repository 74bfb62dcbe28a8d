apiVersion: scenarios.macp.dev/v1
kind: ScenarioVersion
metadata: {pack: panel, scenario: errand, version: 1.0.0, name: An errand}
spec:
  inputs:
    schema: {type: object}
  launch:
    modeName: macp.mode.task.v1
    modeVersion: 1.0.0
    configurationVersion: config.default
    ttlMs: 170000
    initiatorParticipantId: chair
    participants:
      - {id: ann, role: writer, agentRef: thinker}
      - {id: chair, role: chair, agentRef: coordinator}
    kickoffTemplate:
      - from: chair
        kind: request
        messageType: TaskRequest
        payload: {task_id: t1, title: A greeting, instructions: Greet a new customer., requested_assignee: ann}
