apiVersion: provsim/v1
kind: Scenario
metadata:
  name: staircase
  annotations: {description: 'A Deployment that is spread over the zones grows in three steps and shrinks in two.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 8m
  delays: {ready: 11s, podStop: 5s}
  events:
  - {at: 5s, scale: {workload: shop/web, replicas: 9}}
  - {at: 70s, scale: {workload: shop/web, replicas: 24}}
  - {at: 135s, scale: {workload: shop/web, replicas: 45}}
  - {at: 4m, scale: {workload: shop/web, replicas: 21}}
  - {at: 5m30s, scale: {workload: shop/web, replicas: 9}}
