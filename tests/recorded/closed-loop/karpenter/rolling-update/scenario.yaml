apiVersion: provsim/v1
kind: Scenario
metadata:
  name: rolling-update
  annotations: {description: 'A restart with the default surge, and the consolidation after it.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 8m
  delays: {ready: 11s}
  events:
  - at: 5s
    scale: {workload: shop/web, replicas: 40}
  - {at: 2m, restart: shop/web}
