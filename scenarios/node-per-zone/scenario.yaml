apiVersion: provsim/v1
kind: Scenario
metadata:
  name: node-per-zone
  annotations:
    description: A hard spread over three zones turns the one node of cheapest-type into three, at half as much again.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, web.yaml]
  command: predict
  expect:
    launchedByType: {c6i.large: 3}
    addedHourlyCost: {min: 0.25, max: 0.26}
