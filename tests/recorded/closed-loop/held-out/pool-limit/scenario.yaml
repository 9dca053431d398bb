apiVersion: provsim/v1
kind: Scenario
metadata:
  name: pool-limit
  annotations: {description: 'A pool reaches its limit, and the pods that wait get the room that another Deployment gives up.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 7m
  delays: {ready: 11s, podStop: 5s}
  events:
  - {at: 5s, scale: {workload: shop/batch, replicas: 8}}
  - {at: 1m, scale: {workload: shop/web, replicas: 18}}
  - {at: 3m, scale: {workload: shop/batch, replicas: 2}}
