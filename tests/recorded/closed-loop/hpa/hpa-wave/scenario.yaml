apiVersion: provsim/v1
kind: Scenario
metadata:
  name: hpa-wave
  annotations: {description: Load rises and falls twice under an HPA with the default behaviour.}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 30m
  delays: {ready: 11s, podStop: 5s}
  metrics:
  - workload: shop/web
    name: cpu
    values: {0s: 800m, 2m: 3, 4m: 7, 6m: 12, 9m: 9, 11m: 4, 18m: 6, 20m: 14, 23m: 5}
