apiVersion: provsim/v1
kind: Scenario
metadata:
  name: budget-and-slow-stop
  annotations: {description: A scale-in whose drains wait for a PodDisruptionBudget and for pods that take 45 s to stop.}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 9m
  delays: {ready: 11s, podStart: 10s}
  events:
  - at: 5s
    scale: {workload: shop/api, replicas: 18}
  - at: 5s
    scale: {workload: shop/worker, replicas: 24}
  - at: 90s
    scale: {workload: shop/worker, replicas: 4}
