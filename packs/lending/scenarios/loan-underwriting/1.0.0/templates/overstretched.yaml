apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: overstretched
  name: Overstretched
  description: A good record cannot save a loan that the applicant cannot repay.
spec:
  defaults:
    creditScore: 765
    loanAmount: 60000
