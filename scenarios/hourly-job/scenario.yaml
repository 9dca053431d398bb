apiVersion: provsim/v1
kind: Scenario
metadata:
  name: hourly-job
  annotations:
    description: An hourly job of ten minutes brings a node each time, and no node is paid for in between.
spec:
  inputs: [../cheapest-type/karpenter.yaml, report.yaml]
  duration: 4h
  jobs: [{workload: shop/report, duration: 10m}]
  expect:
    nodesLaunched: 4
    removedByReason: {Empty: 4}
    nodes: 0
    cost: {max: 0.15}
