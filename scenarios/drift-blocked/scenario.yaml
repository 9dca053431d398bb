apiVersion: provsim/v1
kind: Scenario
metadata:
  name: drift-blocked
  annotations:
    description: A node has drifted from its pool, but a PodDisruptionBudget holds it.
spec:
  inputs:
  - ../cheapest-type/karpenter.yaml
  - ../oversized-node/cluster.yaml
  - ../disruption-budget/budget.yaml
  - ../drift/pool.yaml
  command: consolidate
  expect:
    evictions: 0
    keptByReason: {PodDisruptionBudget: 1}
