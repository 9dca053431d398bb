apiVersion: provsim/v1
kind: Scenario
metadata:
  name: too-large
  annotations:
    description: >-
      A pod that requests all four CPUs of the largest allowed size fits no node, since the kubelet keeps some.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, pool.yaml, build.yaml]
  command: predict
  expect:
    newNodes: 0
    pendingByReason: {TooLarge: 1}
