apiVersion: scenarios.macp.dev/v1
kind: ScenarioTemplate
metadata:
  slug: prime-applicant
  name: Prime applicant
  description: Everyone approves.
spec:
  defaults:
    creditScore: 790
    debtToIncomeRatio: 0.15
    employmentYears: 9
