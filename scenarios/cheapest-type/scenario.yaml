apiVersion: provsim/v1
kind: Scenario
metadata:
  name: cheapest-type
  annotations:
    description: Seven small pods share one node of the cheapest type that holds them all.
    source: Karpenter 1.14.1
spec:
  inputs: [karpenter.yaml, web.yaml]
  command: predict
  expect:
    newNodes: 1
    launchedByType: {c6i.xlarge: 1}
    pendingPods: 0
