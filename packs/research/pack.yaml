apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata:
  slug: research
  name: Research
  description: A question handed to a researcher, in Task mode. It needs no framework.
  tags: [research, task]
