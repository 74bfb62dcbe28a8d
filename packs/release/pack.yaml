apiVersion: scenarios.macp.dev/v1
kind: ScenarioPack
metadata:
  slug: release
  name: Release
  description: Sign-off on a software release, in Quorum mode. It needs no framework.
  tags: [release, quorum]
