apiVersion: provsim/v1
kind: Scenario
metadata:
  name: groups-default-timers
  annotations: {description: 'A Deployment grows twice, shrinks and grows again, under the default timers of Cluster Autoscaler.'}
spec:
  inputs: [../../daemon-sets.yaml, cluster.yaml, groups.json]
  duration: 32m
  delays: {ready: 11s, podStop: 5s}
  events:
  - at: 5s
    scale: {workload: shop/web, replicas: 30}
  - at: 5s
    scale: {workload: shop/worker, replicas: 6}
  - at: 3m
    scale: {workload: shop/web, replicas: 55}
  - at: 6m
    scale: {workload: shop/web, replicas: 14}
  - at: 25m
    scale: {workload: shop/web, replicas: 36}
