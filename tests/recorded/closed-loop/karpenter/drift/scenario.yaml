apiVersion: provsim/v1
kind: Scenario
metadata:
  name: drift
  annotations: {description: 'A new label on the pool replaces every node, under the default budget.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 8m
  delays: {ready: 11s, podStop: 5s}
  events:
  - at: 5s
    scale: {workload: shop/web, replicas: 24}
  - at: 5s
    scale: {workload: shop/cache, replicas: 6}
  - {at: 90s, apply: edited-pool.yaml}
