apiVersion: provsim/v1
kind: Scenario
metadata:
  name: zonal-volumes
  annotations: {description: The pods of a StatefulSet move with their disks once the Deployment beside them shrinks.}
spec:
  inputs: [../../node-class.yaml, ../../daemon-sets.yaml, cluster.yaml]
  duration: 8m
  delays: {ready: 11s, podStop: 5s}
  events:
  - at: 5s
    scale: {workload: shop/db, replicas: 6}
  - at: 5s
    scale: {workload: shop/web, replicas: 30}
  - at: 2m
    scale: {workload: shop/web, replicas: 3}
