apiVersion: provsim/v1
kind: Scenario
metadata:
  name: spot-interruptions
  annotations: {description: 'All spot nodes get their notice while a budget slows the drains.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 7m
  delays: {ready: 11s, podStop: 5s}
  events:
  - {at: 5s, scale: {workload: shop/api, replicas: 20}}
  - {at: 2m, interrupt: spot/*}
