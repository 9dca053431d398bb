apiVersion: provsim/v1
kind: Scenario
metadata:
  name: one-per-node
  annotations: {description: 'Pods that each need a node of their own leave, and small pods stay behind on their nodes.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 8m
  delays: {ready: 11s, podStop: 5s}
  events:
  - {at: 5s, scale: {workload: shop/broker, replicas: 6}}
  - {at: 1m, scale: {workload: shop/web, replicas: 20}}
  - {at: 2m30s, scale: {workload: shop/broker, replicas: 2}}
