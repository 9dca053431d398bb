apiVersion: provsim/v1
kind: Scenario
metadata:
  name: groups-balanced-zones
  annotations: {description: Three balanced groups serve a Deployment that is spread over their zones.}
spec:
  inputs: [../../daemon-sets.yaml, cluster.yaml, groups.json]
  duration: 12m
  delays: {ready: 11s, podStop: 5s}
  events:
  - at: 5s
    scale: {workload: shop/web, replicas: 12}
  - at: 2m30s
    scale: {workload: shop/web, replicas: 42}
  - at: 5m
    scale: {workload: shop/web, replicas: 12}
