apiVersion: provsim/v1
kind: Scenario
metadata:
  name: spot-sold-out
  annotations: {description: A zone runs out of spot while a Deployment that is spread over zones grows. The pool may use
      on-demand.}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 8m
  delays: {ready: 11s, podStop: 5s}
  events:
  - at: 5s
    scale: {workload: shop/web, replicas: 18}
  - {at: 80s, for: 2m, unavailable: spot/us-east-1a}
  - at: 90s
    scale: {workload: shop/web, replicas: 60}
