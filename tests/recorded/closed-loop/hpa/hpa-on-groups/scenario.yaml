apiVersion: provsim/v1
kind: Scenario
metadata:
  name: hpa-on-groups
  annotations: {description: 'An HPA follows CPU and then memory, on a node group.'}
spec:
  inputs: [../../daemon-sets.yaml, cluster.yaml, groups.json]
  duration: 14m
  delays: {ready: 11s, podStop: 5s}
  metrics:
  - workload: shop/web
    name: cpu
    values: {0s: 1, 2m: 10, 6m: 3}
  - workload: shop/web
    name: memory
    values: {0s: 2Gi, 5m: 36Gi, 8m: 8Gi}
