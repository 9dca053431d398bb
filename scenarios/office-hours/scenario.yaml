apiVersion: provsim/v1
kind: Scenario
metadata:
  name: office-hours
  annotations:
    description: A budget of no nodes during office hours keeps the node of oversized-node on a Monday at noon.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, pool.yaml, ../oversized-node/cluster.yaml]
  command: consolidate
  args: [--now, '2026-06-01T12:00:00Z']
  expect:
    evictions: 0
    keptByReason: {NodePoolBudget: 1}
