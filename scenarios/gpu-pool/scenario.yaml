apiVersion: provsim/v1
kind: Scenario
metadata:
  name: gpu-pool
  annotations:
    description: A tainted GPU pool serves the trainer, but not the notebook that lacks the toleration.
    source: Karpenter 1.14.1
spec:
  inputs: [gpu.yaml]
  command: predict
  expect:
    launchedByType: {g5.xlarge: 1}
    pendingPods: 1
    pendingByReason: {TaintNotTolerated: 1}
