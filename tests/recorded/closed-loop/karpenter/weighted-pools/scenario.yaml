apiVersion: provsim/v1
kind: Scenario
metadata:
  name: weighted-pools
  annotations: {description: 'A preferred spot pool with a limit overflows into an on-demand one, and then demand halves.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 7m
  delays: {ready: 11s, podStop: 5s}
  events:
  - at: 5s
    scale: {workload: shop/web, replicas: 64}
  - at: 150s
    scale: {workload: shop/web, replicas: 30}
