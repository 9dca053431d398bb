apiVersion: provsim/v1
kind: Scenario
metadata:
  name: hpa-policies
  annotations: {description: 'An HPA follows the length of a queue, at the pace that its policies allow.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 12m
  delays: {ready: 11s, podStop: 5s}
  metrics:
  - workload: shop/worker
    name: queue
    values: {0s: 10, 1m: 280, 6m: 60}
