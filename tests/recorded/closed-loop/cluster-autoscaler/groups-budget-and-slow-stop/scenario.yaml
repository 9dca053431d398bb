apiVersion: provsim/v1
kind: Scenario
metadata:
  name: groups-budget-and-slow-stop
  annotations: {description: A scale-down whose drains wait for a PodDisruptionBudget and for pods that take 45 s to stop.}
spec:
  inputs: [../../daemon-sets.yaml, cluster.yaml, groups.json]
  duration: 12m
  delays: {ready: 11s, podStart: 10s}
  events:
  - at: 5s
    scale: {workload: shop/api, replicas: 16}
  - at: 5s
    scale: {workload: shop/worker, replicas: 18}
  - at: 2m30s
    scale: {workload: shop/worker, replicas: 3}
