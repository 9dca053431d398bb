apiVersion: provsim/v1
kind: Scenario
metadata:
  name: node-per-replica
  annotations:
    description: Anti-affinity buys a node for each of four brokers that would all fit on one.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, broker.yaml]
  command: predict
  expect:
    newNodes: 4
    launchedByType: {c6i.large: 4}
    pendingPods: 0
