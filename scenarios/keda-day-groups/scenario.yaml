apiVersion: provsim/v1
kind: Scenario
metadata:
  name: keda-day-groups
  annotations:
    description: The day of keda-day runs under Cluster Autoscaler, whose nodes come more slowly and go later.
spec:
  inputs: [../keda-day/shop.yaml, groups.yaml]
  args: [--autoscaler, cluster-autoscaler]
  start: 2026-03-02T00:00:00Z
  duration: 24h
  metrics:
  - {workload: shop/web, file: ../keda-day/traffic.csv, linear: true}
  expect: {nodes: 0, runningPods: 0, maxWaitSeconds: {min: 60, max: 80}, cost: {max: 30}}
