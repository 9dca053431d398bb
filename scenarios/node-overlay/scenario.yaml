apiVersion: provsim/v1
kind: Scenario
metadata:
  name: node-overlay
  annotations:
    description: One NodeOverlay discounts m6i below c6i, and another gives both the device that the pods need.
spec:
  inputs: [../cheapest-type/karpenter.yaml, overlays.yaml, render.yaml]
  command: predict
  expect:
    launchedByType: {m6i.xlarge: 1}
    addedHourlyCost: {min: 0.134, max: 0.135}
    pendingPods: 0
