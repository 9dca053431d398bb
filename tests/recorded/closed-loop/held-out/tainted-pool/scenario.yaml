apiVersion: provsim/v1
kind: Scenario
metadata:
  name: tainted-pool
  annotations: {description: 'Jobs of a tainted pool come and go, while the other pool restarts its Deployment.'}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 7m
  delays: {ready: 11s, podStop: 5s}
  events:
  - {at: 5s, scale: {workload: shop/web, replicas: 14}}
  - {at: 40s, scale: {workload: shop/worker, replicas: 10}}
  - {at: 2m, restart: shop/web}
  - {at: 3m, scale: {workload: shop/worker, replicas: 0}}
  - {at: 5m, scale: {workload: shop/worker, replicas: 4}}
