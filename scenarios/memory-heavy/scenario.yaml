apiVersion: provsim/v1
kind: Scenario
metadata:
  name: memory-heavy
  annotations:
    description: Pods that want much memory and little CPU bring a node of the r family.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, cache.yaml]
  command: predict
  expect:
    newNodes: 1
    launchedByType: {r6i.xlarge: 1}
    pendingPods: 0
