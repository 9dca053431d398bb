apiVersion: provsim/v1
kind: Scenario
metadata:
  name: hpa-spike
  annotations: {description: 'Load jumps to more than the HPA may serve, and is gone after three minutes.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 12m
  delays: {ready: 11s, podStop: 5s}
  metrics:
  - workload: shop/web
    name: cpu
    values: {0s: 1, 90s: 24, 4m30s: 2}
