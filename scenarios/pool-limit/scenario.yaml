apiVersion: provsim/v1
kind: Scenario
metadata:
  name: pool-limit
  annotations:
    description: A limit of four CPUs lets one node come, and three of ten pods stay Pending.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, pool.yaml, web.yaml]
  command: predict
  expect:
    newNodes: 1
    pendingByReason: {PoolLimitReached: 3}
