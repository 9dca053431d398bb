apiVersion: provsim/v1
kind: Scenario
metadata:
  name: expiring-nodes
  annotations: {description: 'Nodes expire after three minutes, under a budget that lets two pods go at once.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 8m
  delays: {ready: 11s, podStart: 5s, podStop: 10s}
  events:
  - {at: 5s, scale: {workload: shop/api, replicas: 8}}
  - {at: 80s, scale: {workload: shop/api, replicas: 12}}
