apiVersion: provsim/v1
kind: Scenario
metadata:
  name: weight-beats-price
  annotations:
    description: The pool with more weight gets the pods, though the other has a cheaper type for them.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, committed.yaml, ../cheapest-type/web.yaml]
  command: predict
  expect:
    newNodes: 1
    launchedByType: {m5.xlarge: 1}
