apiVersion: provsim/v1
kind: Scenario
metadata:
  name: hpa-spike
  annotations:
    description: An HPA follows a spike in CPU from two replicas to twelve and back, and the nodes follow it.
spec:
  inputs: [../cheapest-type/karpenter.yaml, web.yaml]
  duration: 1h
  metrics:
  - {workload: shop/web, name: cpu, values: {0s: 700m, 10m: 4800m, 30m: 700m}}
  expect:
    podStarts: {min: 12}
    peakNodes: {min: 2}
    runningPods: 2
    nodes: 1
    maxWaitSeconds: {max: 60}
