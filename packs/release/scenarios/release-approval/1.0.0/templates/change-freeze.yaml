apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: change-freeze
  name: Change freeze
  description: In a freeze all three have to sign, so the same build is held.
spec:
  overrides:
    launch:
      policyVersion: policy.moot.release.all-three
