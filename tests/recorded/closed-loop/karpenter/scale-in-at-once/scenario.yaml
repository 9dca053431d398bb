apiVersion: provsim/v1
kind: Scenario
metadata:
  name: scale-in-at-once
  annotations: {description: 'Three quarters of the pods go, under the default budget and consolidateAfter 0s.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 8m
  delays: {ready: 11s, podStop: 5s}
  events:
  - at: 5s
    scale: {workload: shop/web, replicas: 96}
  - at: 2m
    scale: {workload: shop/web, replicas: 24}
