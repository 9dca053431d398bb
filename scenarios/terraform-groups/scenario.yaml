apiVersion: provsim/v1
kind: Scenario
metadata:
  name: terraform-groups
  annotations:
    description: The node groups of a Terraform plan reach their maximum with six of 24 pods still Pending.
spec:
  inputs: [plan.json, app.yaml]
  command: predict
  expect:
    launchedByType: {t3.medium: 3}
    pendingByReason: {PoolLimitReached: 6}
