apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: take-it-or-leave-it
  name: Take it or leave it
  description: The buyer's first bid is the last, and it is too low.
spec:
  overrides:
    launch:
      policyVersion: policy.moot.procurement.one-counter
