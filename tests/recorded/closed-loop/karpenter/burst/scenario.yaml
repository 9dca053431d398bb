apiVersion: provsim/v1
kind: Scenario
metadata:
  name: burst
  annotations: {description: 'One Deployment grows from 0 to 300 pods, in a pool with no bound on size.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 6m
  delays: {ready: 11s, podStop: 5s}
  events:
  - at: 10s
    scale: {workload: shop/web, replicas: 300}
